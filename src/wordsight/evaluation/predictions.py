"""Score a file of predictions: our own results, or a submission in the official format."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from wordsight.errors import UsageError
from wordsight.evaluation.datasets.benchmark import Benchmark, Prediction
from wordsight.evaluation.datasets.catalogue import Selection, listed
from wordsight.evaluation.datasets.data_folder import parsing
from wordsight.evaluation.grading import grade, prediction_in, summarise
from wordsight.files.results import read_results
from wordsight.files.tables.reading import JSON_LINES, Row, Table, holds_results, open_table

log = logging.getLogger(__name__)


def score_file(selection: Selection, path: Path) -> dict[str, Any]:
    """A prediction that failed or is missing counts as wrong."""
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    if not selection.has_answers:
        raise UsageError(f"the {selection.split_name} split has no answers to score against")
    given = _by_id(path, _read(selection.benchmark, path))
    known = {case.item.id for case in selection.split.cases}
    if known.isdisjoint(given):
        raise UsageError(f"{path} has no prediction for any item of this split")
    if unknown := [each for each in given if each not in known]:
        log.warning("%s has predictions that are not of this split: %s.", path, listed(unknown))
    marks = [grade(selection.benchmark, case, given.get(case.item.id)) for case in selection.cases]
    wrong = [mark.id for mark in marks if mark.scores and mark.prediction is None]
    if missing := [each for each in wrong if each not in given]:
        log.warning("%s has no prediction for %s; counted as wrong.", path, listed(missing))
    summary = summarise(selection, marks, errors=len(wrong) - len(missing))
    return summary | {"missing": len(missing), "unknown": len(unknown)}


def _by_id(
    path: Path, predictions: Iterable[tuple[str, Prediction | None]]
) -> dict[str, Prediction | None]:
    pairs = list(predictions)
    counts = Counter(item_id for item_id, _ in pairs)
    if repeated := [item_id for item_id, count in counts.items() if count > 1]:
        raise UsageError(f"{path} has duplicate predictions for {listed(repeated)}")
    return dict(pairs)


def _read(benchmark: Benchmark, path: Path) -> Iterator[tuple[str, Prediction | None]]:
    if path.suffix.lower() in JSON_LINES:
        yield from ((result.id, prediction_in(result)) for result in read_results(path))
    elif table := _results_table(path):
        with parsing(path, "the columns of a results table"):
            yield from ((str(row["id"]), _prediction_in_row(row)) for row in table.rows())
    else:
        with parsing(path, f"the format of a {benchmark.name} submission"):
            yield from benchmark.read_submission(path)


def _results_table(path: Path) -> Table | None:
    with suppress(UsageError):
        table = open_table(path, ["id", "status", "answer"])
        return table if holds_results(table.columns) else None
    return None


def _prediction_in_row(row: Row) -> Prediction | None:
    if row["status"] != "ok":
        return None
    cell, confidence = row["candidates"], row["confidence"]
    candidates = json.loads(cell) if isinstance(cell, str) else cell
    return Prediction(
        str(row["answer"]),
        confidence=None if confidence in (None, "") else float(confidence),
        probabilities={
            c["text"]: c["confidence"] for c in candidates if c["confidence"] is not None
        },
    )
