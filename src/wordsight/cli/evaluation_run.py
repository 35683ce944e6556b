"""One evaluation, from its options to its files and summary."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wordsight.api import Wordsight
from wordsight.benchmarks.catalogue import Selection, load, select
from wordsight.benchmarks.evaluation import Evaluation
from wordsight.benchmarks.table import Table, table_split
from wordsight.cli.evaluation import DEFAULT_FOLDS
from wordsight.errors import UsageError
from wordsight.files.atomic import replacing
from wordsight.files.inputs import Source, TableOptions, read_examples
from wordsight.files.results import write_results
from wordsight.records import Example

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    """What to answer, as against the settings, which say how."""

    benchmark: str
    data: Path
    split: str | None = None
    half: str | None = None
    folds: int | None = None
    question: str | None = None
    labels: tuple[str, ...] | None = None
    table: TableOptions = field(default_factory=TableOptions)

    def select(self, seed: int) -> Selection:
        if self.benchmark != Table.name:
            for name in ("folds", "question", "labels"):
                if getattr(self, name) is not None:
                    raise UsageError(f"--{name} is for eval table; {self.benchmark} has its own")
            return load(self.benchmark, self.data, self.split, self.half, self.table.limit)
        if self.split:
            raise UsageError("a table has no splits: use --folds or --half")
        split = table_split(self._rows(), self.folds or DEFAULT_FOLDS, seed)
        return select(Table(), "", split, self.half, self.table.limit)

    def _rows(self) -> list[Example]:
        rows = read_examples(self.data, self.table)
        if unlabelled := sum(1 for _ in Source(self.data, replace(self.table, limit=None))) - len(
            rows
        ):
            logger.info("Left out %d rows that have no label.", unlabelled)
        labels = self.labels
        if labels is None and not (
            self.question or any(r.item.question or r.item.choices for r in rows)
        ):
            labels = tuple(
                sorted({row.answer.casefold(): row.answer for row in rows[::-1]}.values())
            )
            logger.info("Using the table's own labels: %s", ", ".join(labels))
        if labels is not None and len(labels) < 2:
            raise UsageError("there must be two or more labels to choose from")
        given = {"question": self.question, "choices": labels}
        changes: dict[str, Any] = {name: value for name, value in given.items() if value}
        return [Example(replace(row.item, **changes), row.answer) for row in rows]


def run_task(
    task: Task,
    options: dict[str, Any],
    outputs: Sequence[Path],
    overwrite: bool,
    submission: Path | None = None,
) -> dict[str, Any]:
    sight = Wordsight(**options)
    selection = task.select(sight.settings.seed)
    evaluation = Evaluation(selection, sight)
    submission = _submission_path(selection, submission, outputs, overwrite)
    results = list(evaluation.answer(evaluation.items))
    write_results(outputs, results)
    summary = evaluation.summary(results)
    if submission:
        with replacing(submission) as draft:
            draft.write_text(evaluation.submission(results), encoding="utf-8")
        summary["submission"] = str(submission)
    return summary


def _submission_path(
    selection: Selection, wanted: Path | None, outputs: Sequence[Path], overwrite: bool
) -> Path | None:
    """A split with no answers gets a submission file even if none was asked for."""
    benchmark = selection.benchmark
    if wanted:
        if isinstance(benchmark, Table):
            raise UsageError("a table has no submission format: use -o")
        if wanted.resolve() in [path.resolve() for path in outputs]:
            raise UsageError(f"{wanted} cannot hold both the results and the submission")
        if wanted.is_dir() or (wanted.exists() and not overwrite):
            raise UsageError(f"{wanted} exists: name another file, or add --overwrite")
    if wanted or selection.has_answers:
        return wanted
    folder = outputs[0].parent if outputs else Path()
    stem = f"{benchmark.name}-{selection.split_name}-submission"
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (folder / f"{stem}{ending}{benchmark.submission_suffix}" for ending in endings)
    return next(path for path in paths if not path.exists())
