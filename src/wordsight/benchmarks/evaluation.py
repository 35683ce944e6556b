"""Run a benchmark's items through the pipeline that `ask` and `classify` use."""

import copy
import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, Self

from wordsight.benchmarks.cases import Case, Prediction
from wordsight.benchmarks.catalogue import Selection
from wordsight.benchmarks.grading import graded, mark_in, prediction_in, summarise
from wordsight.errors import UsageError
from wordsight.records import Example, Item, Result
from wordsight.settings import Settings

logger = logging.getLogger(__name__)


class Answerer(Protocol):
    """What evaluation needs of `Wordsight`."""

    settings: Settings

    def use_examples(self, examples: Iterable[Example]) -> Self: ...

    def run(self, rows: Iterable[Item]) -> Iterator[Result]: ...


class Evaluation:
    """Whatever can be found wrong with the data is found here, before any model runs."""

    def __init__(self, selection: Selection, sight: Answerer) -> None:
        self.selection = selection
        self.items = [case.item for case in selection.cases]
        self._cases = {case.item.id: case for case in selection.cases}
        self._sight = sight
        self._usable(selection.cases, "images")
        shots = sight.settings.shots
        wanted = selection.benchmark.examples_by_default if shots is None else shots > 0
        folds = dict.fromkeys(case.fold for case in selection.cases)
        # The copies share the loaded models, and each has its own pool of examples.
        self._by_fold = {
            fold: copy.copy(sight).use_examples(self._examples_for(fold))
            for fold in folds
            if wanted and sight.settings.parts.llm_answers and not sight.settings.examples
        }

    def answer(self, items: Iterable[Item]) -> Iterator[Result]:
        """Results in the items' order, each graded once the pipeline is done with it."""
        cases = [self._cases[item.id] for item in items]
        results = self._in_folds(cases) if self._by_fold else self._sight.run(c.item for c in cases)
        for case, result in zip(cases, results, strict=True):
            yield graded(self.selection, case, result) if case.references else result

    def summary(self, results: Iterable[Result]) -> dict[str, Any]:
        marks, errors = [], 0
        for result in results:
            errors += result.status != "ok"
            if self.selection.has_answers:
                marks.append(mark_in(result))
        settings = self._sight.settings.model_dump(mode="json")
        return summarise(self.selection, marks, errors) | {"settings": settings}

    def submission(self, results: Iterable[Result]) -> str:
        """In the benchmark's official format. A failed row gets an empty answer."""
        predictions = (prediction_in(result) or Prediction("") for result in results)
        return self.selection.benchmark.submission(list(zip(self.items, predictions, strict=True)))

    def _in_folds(self, cases: Sequence[Case]) -> Iterator[Result]:
        streams = {
            fold: sight.run([case.item for case in cases if case.fold == fold])
            for fold, sight in self._by_fold.items()
        }
        return (next(streams[case.fold]) for case in cases)

    def _examples_for(self, fold: str) -> list[Example]:
        split = self.selection.split
        evaluated = {case.group for case in split.cases if case.fold == fold}
        training = [case for case in split.training(fold) if case.group not in evaluated]
        if not training:
            raise UsageError("no example is left once the evaluated images are set aside")
        usable = self._usable(training, "training images")
        if len(usable) < len(training):
            logger.warning("Left out %d examples that have no image.", len(training) - len(usable))
        return [Example(case.item, case.right_answer) for case in usable if case.right_answer]

    def _usable(self, cases: Sequence[Case], what: str) -> Sequence[Case]:
        settings = self._sight.settings
        if settings.descriptions or not (settings.parts.words or settings.parts.vision_answers):
            return cases
        usable = [case for case in cases if _missing_image(case.item) is None]
        if not usable:
            raise UsageError(
                f"found none of the {what}: expected, for one, {_missing_image(cases[0].item)}. "
                "Without images, give --descriptions or use --method blind"
            )
        return usable


def _missing_image(item: Item) -> Path | None:
    for image, words in (item.image, item.description), (item.image2, item.description2):
        if words is None and isinstance(image, Path) and not image.exists():
            return image
    return None
