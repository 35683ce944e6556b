"""Pick solved examples to show the LLM (Hakimov and Schlangen, 2023, section 3.3)."""

import logging
import random
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wordsight.cases import Case, Solved, live, open_cases
from wordsight.errors import UsageError
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models
from wordsight.observe.words import observe
from wordsight.records import Example, UsedExample
from wordsight.settings import Settings

log = logging.getLogger(__name__)

_DESCRIBED_AT_ONCE = 32


class ExamplePool:
    def __init__(
        self, examples: Sequence[Example], shots: int, settings: Settings, models: Models
    ) -> None:
        self._examples = examples
        self._shots = shots
        self._settings = settings
        self._models = models

    def pick(self, cases: Sequence[Case]) -> None:
        if not (cases and self._shots and self._examples):
            return
        similar = self._settings.select == "similar"
        rows = self._embed(cases) @ self._vectors.T if similar else map(self._shuffled, cases)
        for case, scores in zip(cases, rows, strict=True):
            scores[self._twins(case)] = -np.inf
            for n in self._best(scores, case.item.choices):
                example, answer = self._solved[n]
                similarity = float(scores[n]) if similar else None
                record = UsedExample(example.item.id, example.item.question, answer, similarity)
                case.examples.append(Solved(example, record))

    def _best(self, scores: NDArray[np.float32], choices: tuple[str, ...]) -> list[int]:
        """Best first. Labels take turns, so that none is favoured by how often it is shown."""
        labels = {choice.casefold() for choice in choices}
        if len(labels & self._by_answer.keys()) > 1 and labels >= self._by_answer.keys():
            groups = list(self._by_answer.values())
        else:
            groups = [np.arange(len(scores))]
        ranked = []
        for members in groups:
            count = min(self._shots, len(members))
            top = members[np.argpartition(-scores[members], count - 1)[:count]]
            best = sorted(top[scores[top] > -np.inf].tolist(), key=lambda n: (-scores[n], n))
            ranked += [(turn, -scores[n], n) for turn, n in enumerate(best)]
        return [n for *_, n in sorted(ranked)[: self._shots]]

    def _twins(self, case: Case) -> list[int]:
        """The examples that are the queried item itself, by id or by content."""
        return [n for mark in _marks(case) for n in self._by_mark.get(mark, ())]

    def _shuffled(self, case: Case) -> NDArray[np.float32]:
        # Seeded by content, so that an item's examples do not depend on its place in the run.
        seed = random.Random(repr((self._settings.seed, _texts(case)))).getrandbits(64)
        return np.random.default_rng(seed).random(len(self._solved), np.float32)

    def _embed(self, cases: Sequence[Case]) -> NDArray[np.float32]:
        """Vectors whose product is the mean of the texts' and the descriptions' cosines."""
        texts = [text for case in cases for text in _texts(case)]
        vectors = embed_cached(self._models.embedder, texts).reshape(len(cases), -1)
        return vectors * np.float32(0.5**0.5)

    @cached_property
    def _solved(self) -> list[tuple[Case, str]]:
        words = self._settings.parts.words
        cases = open_cases([example.item for example in self._examples], look=words)
        for start in range(0, len(cases) if words else 0, _DESCRIBED_AT_ONCE):
            if start % (10 * _DESCRIBED_AT_ONCE) == 0 and cases[start].pictures:
                log.info("Describing examples: %d of %d", start, len(cases))
            observe(live(cases[start : start + _DESCRIBED_AT_ONCE]), self._settings, self._models)
        if failed := [case for case in cases if case.error]:
            first = f"example {failed[0].item.id}: {failed[0].error}"
            if len(failed) == len(cases):
                raise UsageError(f"none of the examples is usable; {first}")
            log.warning("Left out %d unusable examples, such as %s", len(failed), first)
        pairs = zip(cases, self._examples, strict=True)
        return [(case, example.answer) for case, example in pairs if not case.error]

    @cached_property
    def _vectors(self) -> NDArray[np.float32]:
        return self._embed([case for case, _ in self._solved])

    @cached_property
    def _by_answer(self) -> dict[str, NDArray[np.int64]]:
        members = defaultdict(list)
        for n, (_, answer) in enumerate(self._solved):
            members[answer.casefold()].append(n)
        return {answer: np.array(rows) for answer, rows in members.items()}

    @cached_property
    def _by_mark(self) -> dict[object, list[int]]:
        members = defaultdict(list)
        for n, (case, _) in enumerate(self._solved):
            for mark in _marks(case):
                members[mark].append(n)
        return members


def _texts(case: Case) -> tuple[str, str]:
    return case.item.text or case.item.question, " ".join(case.words())


def _marks(case: Case) -> list[object]:
    """Two cases with a mark in common are the same item: by id, image or, without one, words."""
    item = case.item
    if case.pictures:
        return [item.id, tuple(case.pictures.values())]
    return [item.id, (item.text, item.question, *case.words())]
