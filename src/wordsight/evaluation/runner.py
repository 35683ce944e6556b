"""Run a benchmark's items through the pipeline that `ask` and `classify` use."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from wordsight.cases import images_to_see
from wordsight.errors import UsageError
from wordsight.evaluation.datasets.benchmark import Prediction
from wordsight.evaluation.datasets.catalogue import Selection
from wordsight.evaluation.grading import graded, mark_in, prediction_in, summarise
from wordsight.evaluation.metrics.marks import Mark
from wordsight.evaluation.own_data import variable_of
from wordsight.files.results import flagged
from wordsight.jobs.collection import Learner, after_survey, sample_of
from wordsight.jobs.engine import Engine
from wordsight.records import Example, Item, Result
from wordsight.runs.windows import Work

_OF_A_VARIABLE = ("n", "score", "interval", "errors", "metrics")


class Evaluation:
    """Whatever can be found wrong with the data is found here, before any model runs.

    With `train`, each fold draws its examples from its own training part.
    """

    def __init__(
        self, selection: Selection, engine: Engine, examples: Sequence[Example], train: bool
    ) -> None:
        self.selection = selection
        self._engine = engine
        self._work = engine.answering(examples)
        self._cases = {case.item.id: case for case in selection.cases}
        self.items = [self._engine.described(case.item) for case in selection.cases]
        self._check_images(self.items, "images")
        folds = dict.fromkeys(case.fold for case in selection.cases) if train else {}
        self.examples = {fold: self._examples_for(fold) for fold in folds}
        self._by_fold = {fold: engine.answering(each) for fold, each in self.examples.items()}

    def answer(self, items: Iterable[Item]) -> Iterator[Result]:
        """In the items' order, though each fold's items are batched on their own."""
        if not self._by_fold:
            answer = partial(self._engine.in_windows, self._work)
            return after_survey(answer, [Learner(self._work)], lambda: self.items, None, items)
        folds = {item_id: case.fold for item_id, case in self._cases.items()}
        for fold, taught in self._by_fold.items():
            Learner(taught).survey(sample_of(i for i in self.items if folds[i.id] == fold))
        work = partial(_answer_fold, self._by_fold, folds)
        return self._engine.in_windows(work, items, lambda item: folds[item.id])

    def grade(self, result: Result) -> Result:
        """References meet a row only here, once the pipeline is done with it."""
        case = self._cases[result.id]
        result = flagged(result, self._engine.settings.min_confidence)
        return graded(self.selection, case, result) if case.references else result

    def summary(self, results: Sequence[Result]) -> dict[str, Any]:
        marks = list(map(mark_in, results)) if self.selection.has_answers else []
        errors = sum(result.status != "ok" for result in results)
        settings = self._engine.settings.model_dump(mode="json")
        summary = summarise(self.selection, marks, errors)
        if variables := self._by_variable(marks):  # of their metrics, only accuracy adds up
            summary["metrics"] = {"accuracy": summary["metrics"]["accuracy"]}
            summary["variables"] = variables
        return summary | {"settings": settings}

    def _by_variable(self, marks: Sequence[Mark]) -> dict[str, Any]:
        groups: dict[str, list[Mark]] = {}
        for mark in marks:
            groups.setdefault(variable_of(mark.fold), []).append(mark)
        groups.pop("", None)
        variables = {}
        for name, own in groups.items():
            whole = summarise(self.selection, own, sum(mark.prediction is None for mark in own))
            variables[name] = {key: whole[key] for key in _OF_A_VARIABLE}
        return variables

    def submission(self, results: Iterable[Result]) -> str:
        """In the benchmark's official format. A failed row gets an empty answer."""
        predictions = (prediction_in(result) or Prediction("") for result in results)
        return self.selection.benchmark.submission(list(zip(self.items, predictions, strict=True)))

    def _examples_for(self, fold: str) -> list[Example]:
        split = self.selection.split
        evaluated = {case.group for case in split.cases if case.fold == fold}
        examples = [
            Example(self._engine.described(case.item), answer)
            for case in split.training(fold)
            if case.group not in evaluated and (answer := case.right_answer)
        ]
        if not examples:
            raise UsageError("no example is left once the evaluated images are set aside")
        self._check_images([example.item for example in examples], "training images")
        return examples

    def _check_images(self, items: Sequence[Item], what: str) -> None:
        """A few missing images become error rows. All of them missing is a wrong folder."""
        parts = self._engine.settings.parts
        if parts.looks and all(map(_missing_image, items)):
            raise UsageError(
                f"found none of the {what}: expected, for one, {_missing_image(items[0])}. "
                "Without images, give --descriptions that fit them, or use --method blind"
            )


def _answer_fold(
    works: Mapping[str, Work], folds: Mapping[str, str], items: Sequence[Item]
) -> list[Result]:
    return works[folds[items[0].id]](items)


def _missing_image(item: Item) -> Path | None:
    for image in images_to_see(item).values():
        if isinstance(image, Path) and not image.exists():
            return image
    return None
