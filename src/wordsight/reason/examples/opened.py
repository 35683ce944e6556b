"""A pool's examples as cases, each opened and described only when it is first wanted."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from wordsight.cases import Case, live, open_cases
from wordsight.errors import UsageError
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models
from wordsight.observe.words import observe
from wordsight.reason.examples.leakage import marks
from wordsight.records import Example, Item
from wordsight.settings import Settings

log = logging.getLogger(__name__)

AT_ONCE = 32


class SolvedItems:
    def __init__(self, examples: Sequence[Example], settings: Settings, models: Models) -> None:
        self.examples = examples
        self.cases: dict[int, Case] = {}  # the opened ones, by place in `examples`
        self._settings = settings
        self._models = models
        self._looks = settings.parts.words or settings.parts.vision_answers
        self._failed: list[int] = []
        self._by_mark: dict[object, list[int]] = defaultdict(list)

    def open(self, places: Iterable[int]) -> bool:
        """Whether any of them was new."""
        new = [n for n in places if n not in self.cases]
        failed_before = len(self._failed)
        for start in range(0, len(new), AT_ONCE):
            part = new[start : start + AT_ONCE]
            cases = open_cases([self.examples[n].item for n in part], self._looks)
            if self._settings.parts.words:
                if len(new) > AT_ONCE and start % (5 * AT_ONCE) == 0 and cases[0].pictures:
                    log.info("Describing examples: %d of %d", start, len(new))
                observe(live(cases), self._settings, self._models)
            for n, case in zip(part, cases, strict=True):
                self._keep(n, case)
        if failed := self._failed[failed_before:]:
            self._report(failed)
        return bool(new)

    def unusable_for(self, item: Item) -> list[int]:
        """Of the opened examples, those that failed and those that are this very item."""
        twins = {n for mark in marks(item, not self._looks) for n in self._by_mark.get(mark, ())}
        return [*self._failed, *sorted(twins)]

    def _keep(self, place: int, case: Case) -> None:
        self.cases[place] = case
        if case.error:
            self._failed.append(place)
        for mark in marks(case.item, not self._looks):
            self._by_mark[mark].append(place)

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
