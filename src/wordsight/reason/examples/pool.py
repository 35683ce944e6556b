"""Pick solved examples to show the LLM (Hakimov and Schlangen, 2023, section 3.3)."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from wordsight.cases import Case, Solved, images_to_see
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models
from wordsight.reason.examples.by_task import TrainingSets
from wordsight.reason.examples.opened import OpenedExamples, embed, embed_with_images, texts_of
from wordsight.reason.spelling import plain_label
from wordsight.records import Example, UsedExample
from wordsight.settings import Settings

# With more images than this to describe, the text picks finalists, and only those are described.
MOST_DESCRIBED = 1000
FINALISTS_PER_SHOT = 4
_FEWEST_TEXTS = 100  # the text can pick only where it varies


class ExamplePool:
    def __init__(self, examples: Sequence[Example], settings: Settings, models: Models) -> None:
        self._examples = examples
        self._settings = settings
        self._models = models
        self.opened = OpenedExamples(examples, settings, models)
        self.training_sets = TrainingSets(examples, settings.seed)

    @property
    def makings(self) -> tuple[Sequence[Example], Settings, Models]:
        """For a copy in another process."""
        return self._examples, self._settings, self._models

    def show(self, cases: Sequence[Case], count: int, by_image: bool = False) -> None:
        for case, found in zip(cases, self.nearest(cases, count, by_image), strict=True):
            case.examples += found

    def nearest(
        self, cases: Sequence[Case], count: int, by_image: bool = False
    ) -> list[list[Solved]]:
        """Each case's best examples, best first; never the case itself.

        `by_image` compares the images themselves, where all have one, and not their descriptions.
        """
        if not (cases and count and self._examples):
            return [[] for _ in cases]
        if self._settings.select == "random":
            return [self._take(case, self._shuffled(case), count, False) for case in cases]
        for case in cases:
            case.roles.add("embedder")
        if by_image and all(case.pictures for case in cases) and self._all_have_images:
            queries = embed_with_images(cases, self._models)
            rows = zip(cases, queries @ self._image_vectors[:, : queries.shape[1]].T, strict=True)
            return [self._take(case, scores, count) for case, scores in rows]
        queries = embed(cases, self._models)
        if not self._is_costly:
            rows = zip(cases, queries @ self._vectors.T, strict=True)
            return [self._take(case, scores, count) for case, scores in rows]
        by_text = queries[:, : queries.shape[1] // 2] @ self._text_vectors.T
        return [
            self._take(case, self._finalists(case, query, scores, count), count)
            for case, query, scores in zip(cases, queries, by_text, strict=True)
        ]

    def _take(
        self, case: Case, scores: NDArray[np.float32], count: int, similar: bool = True
    ) -> list[Solved]:
        taken = []
        for n in self._usable_best(case, scores, count):
            example, similarity = self._examples[n], float(scores[n]) if similar else None
            record = UsedExample(example.item.id, example.item.question, example.answer, similarity)
            taken.append(Solved(self.opened.cases[n], record))
        return taken

    def _usable_best(self, case: Case, scores: NDArray[np.float32], count: int) -> list[int]:
        """An example is opened only once it is picked, and may then have to make way."""
        while True:
            scores[self.opened.unusable_for(case.item)] = -np.inf
            best = self._best(scores, case.item.choices, count)
            if not self.opened.open(best):
                return best

    def _finalists(
        self, case: Case, query: NDArray[np.float32], by_text: NDArray[np.float32], count: int
    ) -> NDArray[np.float32]:
        scores = np.full_like(by_text, -np.inf)
        if best := self._usable_best(case, by_text, count * FINALISTS_PER_SHOT):
            scores[best] = embed([self.opened.cases[n] for n in best], self._models) @ query
        return scores

    def _best(self, scores: NDArray[np.float32], choices: tuple[str, ...], count: int) -> list[int]:
        """Labels take turns, so that none is favoured by how often it is shown."""
        labels = set(map(plain_label, choices))
        groups: Iterable[NDArray[np.int64]] = [np.arange(len(scores))]
        if len(self._by_answer) > 1 and labels >= self._by_answer.keys():
            groups = self._by_answer.values()
        ranked = []
        for members in groups:
            most = min(count, len(members))
            top = members[np.argpartition(-scores[members], most - 1)[:most]]
            best = sorted(top[scores[top] > -np.inf].tolist(), key=lambda n: (-scores[n], n))
            ranked += [(turn, -scores[n], n) for turn, n in enumerate(best)]
        return [n for *_, n in sorted(ranked)[:count]]

    def _shuffled(self, case: Case) -> NDArray[np.float32]:
        # Seeded by content, so that an item's examples do not depend on its place in the run.
        seed = random.Random(repr((self._settings.seed, texts_of(case)))).getrandbits(64)
        return np.random.default_rng(seed).random(len(self._examples), np.float32)

    @cached_property
    def _is_costly(self) -> bool:
        items = [example.item for example in self._examples]
        images = {
            item.image if isinstance(item.image, Path) else id(item.image)
            for item in items
            if item.description is None and self._settings.parts.words
        }
        texts = {item.text or item.question for item in items}
        return len(images) > MOST_DESCRIBED and len(texts) >= _FEWEST_TEXTS

    @cached_property
    def _vectors(self) -> NDArray[np.float32]:
        everything = range(len(self._examples))
        self.opened.open(everything)
        return embed([self.opened.cases[n] for n in everything], self._models)

    @cached_property
    def _all_have_images(self) -> bool:
        return all(images_to_see(example.item) for example in self._examples)

    @cached_property
    def _image_vectors(self) -> NDArray[np.float32]:
        everything = range(len(self._examples))
        self.opened.open(everything, describe=False)
        return embed_with_images([self.opened.cases[n] for n in everything], self._models)

    @cached_property
    def _text_vectors(self) -> NDArray[np.float32]:
        texts = [example.item.text or example.item.question for example in self._examples]
        return embed_cached(self._models.embedder, texts)

    @cached_property
    def _by_answer(self) -> dict[str, NDArray[np.int64]]:
        members = defaultdict(list)
        for n, example in enumerate(self._examples):
            members[plain_label(example.answer)].append(n)
        return {answer: np.array(rows) for answer, rows in members.items()}
