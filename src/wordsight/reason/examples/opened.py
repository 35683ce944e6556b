"""A pool's examples as cases, each opened and described only when it is first wanted."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from wordsight.activity import working
from wordsight.cases import Case, live, open_cases
from wordsight.errors import UsageError
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models
from wordsight.observe.words import observe
from wordsight.reason.examples.leakage import marks
from wordsight.reason.likeness import match_images
from wordsight.records import Example, Item
from wordsight.settings import Settings

log = logging.getLogger(__name__)

AT_ONCE = 32


class OpenedExamples:
    def __init__(self, examples: Sequence[Example], settings: Settings, models: Models) -> None:
        self.examples = examples
        self.cases: dict[int, Case] = {}  # the opened ones, by place in `examples`
        self._settings = settings
        self._models = models
        self._looks = settings.parts.looks
        self._failed: dict[int, None] = {}
        self._by_mark: dict[object, list[int]] = defaultdict(list)

    def open(self, places: Iterable[int], describe: bool = True) -> bool:
        """Whether any of them was new, or has now failed."""
        places, failed_before = list(places), len(self._failed)
        new = [n for n in places if n not in self.cases]
        opened = open_cases([self.examples[n].item for n in new], self._looks)
        for n, case in zip(new, opened, strict=True):
            self.cases[n] = case
            for mark in marks(case.item, not self._looks):
                self._by_mark[mark].append(n)
        silent = [self.cases[n] for n in places if not self.cases[n].observations]
        if describe and self._settings.parts.words:
            with working("describing the examples"):
                for start in range(0, len(silent), AT_ONCE):
                    observe(live(silent[start : start + AT_ONCE]), self._settings, self._models)
        self._failed |= dict.fromkeys(n for n in places if self.cases[n].error)
        if failed := list(self._failed)[failed_before:]:
            self._report(failed)
        return bool(new or failed)

    def twins_of(self, item: Item) -> list[int]:
        """Of the opened examples, those that are this very item."""
        found = marks(item, not self._looks)
        return sorted({n for mark in found for n in self._by_mark.get(mark, ())})

    def unusable_for(self, item: Item) -> list[int]:
        return [*self._failed, *self.twins_of(item)]

    def _report(self, failed: Sequence[int]) -> None:
        case = self.cases[failed[0]]
        first = f"example {case.item.id}: {case.error}"
        if len(self._failed) == len(self.cases) >= min(len(self.examples), 10 * AT_ONCE):
            raise UsageError(f"none of the examples is usable; {first}")
        log.warning("Left out %d unusable examples, such as %s", len(failed), first)


def texts_of(case: Case) -> tuple[str, str]:
    return case.item.text or case.item.question, " ".join(case.words())


def embed(cases: Sequence[Case], models: Models) -> NDArray[np.float32]:
    """Vectors whose product is the mean of the texts' and the descriptions' cosines."""
    texts = [text for case in cases for text in texts_of(case)]
    vectors = embed_cached(models.embedder, texts).reshape(len(cases), -1)
    vectors *= np.float32(0.5**0.5)
    return vectors


def embed_with_images(cases: Sequence[Case], models: Models) -> NDArray[np.float32]:
    """Likewise, with the matcher's vector in place of a description. It is zero where unread."""
    match_images(cases, models)
    width = max((len(case.vector) for case in cases if case.vector is not None), default=0)
    images = [np.zeros(width, np.float32) if c.vector is None else c.vector for c in cases]
    texts = embed_cached(models.embedder, [texts_of(case)[0] for case in cases])
    return np.asarray(np.hstack([texts, images]) * 0.5**0.5, np.float32)
