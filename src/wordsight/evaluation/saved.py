"""A results file as a run that can be compared."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.evaluation.comparison import Run
from wordsight.evaluation.datasets.table import OwnTable, labelled_case
from wordsight.evaluation.grading import grade, mark_in, prediction_in
from wordsight.evaluation.metrics.marks import Mark
from wordsight.files.inputs import ANSWER_ROLES
from wordsight.files.results import read_results
from wordsight.files.tables.reading import plain_name
from wordsight.files.tables.rows import as_text
from wordsight.records import Item, Result


def read_runs(paths: Sequence[Path]) -> list[Run]:
    """Named by their files' stems, where those tell them apart."""
    if len(paths) < 2:
        raise UsageError("compare needs two or more results files")
    distinct = len({path.stem for path in paths}) == len(paths)
    return [read_run(path, path.stem if distinct else str(path)) for path in paths]


def read_run(path: Path, name: str) -> Run:
    marks, questions, benchmarks = [], [], set()
    for result in read_results(path):
        if result.task != "answer":
            raise UsageError(f"{path} holds descriptions, and only answers can be compared")
        is_graded = (
            isinstance(result.columns.get("grading"), dict) and "benchmark" in result.columns
        )
        marks.append(mark_in(result) if is_graded else _plain_mark(result))
        questions.append(result.question)
        benchmarks.add(result.columns["benchmark"] if is_graded else OwnTable.name)
    if len(benchmarks) != 1:
        raise UsageError(f"{path} {'mixes several benchmarks' if benchmarks else 'is empty'}")
    if benchmarks == {OwnTable.name} and len({mark.id for mark in marks}) < len(marks):
        # `ask` gives a row's id to each of its questions.
        marks = [replace(m, id=f"{m.id}: {q}") for m, q in zip(marks, questions, strict=True)]
    asked = {mark.id: question for mark, question in zip(marks, questions, strict=True)}
    return Run(name, benchmarks.pop(), marks, asked)


def _plain_mark(result: Result) -> Mark:
    """A row of `ask` or `classify`, whose right answer may have passed through from its table."""
    cells = {plain_name(name): cell for name, cell in result.columns.items()}
    label = next(filter(None, (as_text(cells.get(role)) for role in ANSWER_ROLES)), "")
    item = Item(id=result.id, choices=result.trace.choices)
    group = result.trace.images[0].sha256 if result.trace.images else result.image or result.id
    mark = grade(OwnTable(), labelled_case(item, label, group), prediction_in(result))
    return mark if label else replace(mark, right_answer=None, scores={})
