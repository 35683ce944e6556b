"""A user's own labelled table, evaluated by cross-validation."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from wordsight.errors import RowError, UsageError
from wordsight.evaluation.datasets.benchmark import Benchmark, Prediction, Problem, Split
from wordsight.evaluation.datasets.folds import cross_validation
from wordsight.evaluation.metrics.answers import with_digits
from wordsight.evaluation.metrics.marks import Mark, Metric, confident_half
from wordsight.files.images import content_hash
from wordsight.files.tables.rows import choice_named
from wordsight.files.tables.values import canonical
from wordsight.records import Example, Item

OPEN = "open"


class OwnTable(Benchmark):
    name = "table"
    protocol = "accuracy against the table's labels"
    learns = True

    def shape(self, answer: str) -> str:
        return with_digits(answer)

    def submitted(self, item: Item, prediction: Prediction) -> str:
        return _typed(prediction.text, item) or super().submitted(item, prediction)

    def metrics(self, marks: Sequence[Mark]) -> dict[str, Metric]:
        is_open = any(mark.kind == OPEN for mark in marks)
        return super().metrics(marks) | (confident_half(marks, "accuracy") if is_open else {})


def labelled_case(item: Item, label: str, group: str) -> Problem:
    """The label is spelt as its choice is, so that "Cat" in a table meets "cat" in --labels."""
    if not item.choices:
        return Problem(item, group, (_typed(label, item) or with_digits(label),), kind=OPEN)
    return Problem(item, group, (choice_named(label, item.choices) or label,))


def _typed(answer: str, item: Item) -> str | None:
    """So that 9 meets 9.00, and 21 March 2018 meets 2018-03-21."""
    kind = item.answer_type
    value = canonical(answer, kind) if kind in ("number", "date") else None
    return f"{Decimal(value).normalize():f}" if value and kind == "number" else value


def table_split(rows: Sequence[Example], folds: int, seed: int) -> Split:
    groups = list(_groups([row.item for row in rows]))
    if len(set(groups)) < folds:
        raise UsageError(
            f"{folds} folds need {folds} different images, and the table has {len(set(groups))}"
        )
    cases = [
        labelled_case(item, row.answer, group)
        for item, row, group in zip(_with_unique_ids(rows), rows, groups, strict=True)
    ]
    for case in cases:
        if case.item.choices and case.right_answer not in case.item.choices:
            raise UsageError(
                f"row {case.item.id} is labelled {case.right_answer!r}, "
                f"which is none of {', '.join(case.item.choices)}"
            )
    return cross_validation(cases, folds, seed, note=f"{folds} folds")


def _with_unique_ids(rows: Iterable[Example]) -> Iterator[Item]:
    seen = set()
    for number, row in enumerate(rows, 1):
        yield replace(row.item, id=f"{row.item.id}:{number}") if row.item.id in seen else row.item
        seen.add(row.item.id)


def _groups(items: Sequence[Item]) -> Iterator[str]:
    """Rows that share an image, even by way of a pair, get the id of the first of them."""
    earlier = list(range(len(items)))

    def first(at: int) -> int:
        while earlier[at] != at:
            at = earlier[at]
        return at

    owners: dict[Hashable, int] = {}
    for at, item in enumerate(items):
        for subject in _subjects(item):
            low, high = sorted((first(at), first(owners.setdefault(subject, at))))
            earlier[high] = low
    return (items[first(at)].id for at in range(len(items)))


def _subjects(item: Item) -> Iterator[Hashable]:
    """What a row is about: its images by content, or else their words, or else its text."""
    sides = (item.image, item.description), (item.image2, item.description2)
    for image, words in sides:
        if image is not None:
            try:
                yield content_hash(image)
            except RowError:
                yield str(image)
        elif words:
            yield words
    if item.text and not any(image or words for image, words in sides):
        yield item.text
