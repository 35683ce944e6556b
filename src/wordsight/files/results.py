"""A `Result` as a row of plain data, and files of such rows."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from wordsight.errors import UsageError, first_fault
from wordsight.files.atomic import replacing
from wordsight.files.tables.reading import JSON_LINES, Row, json_records, plain_name
from wordsight.files.tables.writing import json_line, writer_for
from wordsight.files.text import detect_encoding
from wordsight.records import Result

FORMAT_VERSION = 2
# In the order of a table's columns: what a reader looks for comes straight after the image.
TASK_FIELDS = {
    "answer": (
        *("answer", "confidence", "needs_review", "warnings"),
        *("question", "status", "error", "candidates"),
    ),
    "describe": ("description", "needs_review", "warnings", "question", "status", "error"),
    "find": ("score", "needs_review", "warnings", "status", "error"),
}
VARIABLE_FIELDS = ("answer", "confidence", "needs_review")
# In a row of version 1, a column with one of these names is the user's.
_NEW_IN_VERSION_2 = {"answer": {"warnings"}, "describe": {"warnings", "needs_review"}}
_CLASH_PREFIX = "input_"


def to_row(result: Result) -> Row:
    return plain_data(table_cells(result) | {"trace": result.trace, "version": FORMAT_VERSION})


def table_cells(result: Result) -> Row:
    """The result's fields, then the passed-through columns with their values as they were."""

    def of_variables(field: str) -> Row:
        parts = result.trace.variables.items()
        return {f"{name}_{field}": getattr(part, field) for name, part in parts}

    row: Row = {"id": result.id, "image": result.image}
    for field in TASK_FIELDS[result.task]:
        row[field] = getattr(result, field)
        if field in VARIABLE_FIELDS:
            row |= of_variables(field)
    row = plain_data(row)
    taken = _taken_names(result.task, tuple(result.trace.variables))
    for name, cell in result.columns.items():
        if plain_name(name) in taken:
            name = _CLASH_PREFIX + name
            while name in result.columns:
                name = _CLASH_PREFIX + name
        row[name] = cell
    return row


def flagged(result: Result, min_confidence: float) -> Result:
    """With `needs_review` as this threshold sets it, on the row and on each of its variables."""
    parts = {name: flagged(part, min_confidence) for name, part in result.trace.variables.items()}
    if parts:
        result = replace(result, trace=replace(result.trace, variables=parts))
    doubtful = result.task == "answer" and (result.confidence or 0.0) < min_confidence
    return replace(result, needs_review=bool(result.error or result.warnings or doubtful))


def plain_data(row: Mapping[str, Any]) -> Row:
    """Only what JSON can hold: dates become ISO text, NaN null, NumPy values Python's own."""
    plain: Row = to_jsonable_python(
        row,
        bytes_mode="base64",
        inf_nan_mode="null",
        fallback=lambda value: value.tolist() if hasattr(value, "tolist") else str(value),
    )
    return plain


def from_row(row: Mapping[str, Any]) -> Result:
    version = row.get("version")
    if version not in (1, FORMAT_VERSION):
        raise UsageError(
            "not a wordsight result"
            if version is None
            else f"results of format version {version}; this wordsight reads 1 and 2"
        )
    if isinstance(trace := row.get("trace"), dict) and trace.get("method") == "find":
        raise UsageError("these are the rows of a search, with no answers: give them to classify")
    task = "answer" if "candidates" in row else "describe"
    fields = {name: cell for name, cell in row.items() if name in _taken_names(task, (), version)}
    try:
        result = _result_adapter().validate_python({**fields, "task": task})
    except ValidationError as error:
        raise UsageError(f"not a wordsight result ({first_fault(error)})") from error
    taken = _taken_names(task, tuple(result.trace.variables), version)
    columns = {}
    for name, cell in row.items():
        if plain_name(name) not in taken:
            original = name.removeprefix(_CLASH_PREFIX)
            columns[original if plain_name(original) in taken else name] = cell
    return replace(result, columns=columns)


def with_columns(result: Result, **ours: Any) -> Result:
    """A column of the user's that has one of these names makes way, and is kept."""
    theirs = {_CLASH_PREFIX * (name in ours) + name: cell for name, cell in result.columns.items()}
    return replace(result, columns=theirs | ours)


def one_per_question(results: Iterable[Result]) -> Iterator[Result]:
    """A row of a codebook or of `--multi` gives a result for each of its variables."""
    for row in results:
        if not row.trace.variables:
            yield row
        for part in row.trace.variables.values():
            trace = replace(part.trace, images=row.trace.images)
            yield replace(part, id=row.id, image=row.image, trace=trace)


def read_results(path: Path) -> Iterator[Result]:
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    if path.suffix.lower() not in JSON_LINES:
        raise UsageError(
            f"{path} holds no traces: give results that were saved as .jsonl. To get those with no "
            f"row done again, repeat the run with -o {path} -o {path.with_suffix('.jsonl')}"
        )
    for line, row in json_records(path, detect_encoding(path)):
        try:
            yield from_row(row)
        except UsageError as error:
            raise UsageError(f"{path}, line {line}: {error}") from error


def write_results(paths: Sequence[Path], results: Iterable[Result]) -> None:
    """Each file, in the format of its extension, is replaced whole or not at all."""
    for path in paths:
        writer_for(path)
    # Tables need every column's name before their first row, so the results are read twice.
    with TemporaryFile("w+", encoding="utf-8", newline="\n") as spool:
        spool.writelines(json_line(to_row(result)) for result in results)

        def rows() -> Iterator[Row]:
            spool.seek(0)
            return map(json.loads, spool)

        write_rows(paths, rows)


def write_rows(
    paths: Sequence[Path],
    rows: Callable[[], Iterator[Row]],
    before_replacing: Callable[[Path, Path], None] = lambda path, draft: None,
) -> None:
    with ExitStack() as drafts:
        for path in paths:
            draft = drafts.enter_context(replacing(path))
            writer_for(path)(draft, rows)
            before_replacing(path, draft)


@cache
def _taken_names(
    task: str, variables: tuple[str, ...] = (), version: int = FORMAT_VERSION
) -> frozenset[str]:
    # "candidates" is how a reader tells the two kinds of row apart.
    fields = {"id", "image", "trace", "version", "candidates", *TASK_FIELDS[task]}
    if task == "find":
        fields.add("description")  # or the rows would pass for those of `describe`
    each_has: Sequence[str] = VARIABLE_FIELDS
    if version == 1:
        fields -= _NEW_IN_VERSION_2[task]
        each_has = VARIABLE_FIELDS[:2]
    added = (plain_name(f"{name}_{field}") for name in variables for field in each_has)
    return frozenset((*fields, *added))


@cache
def _result_adapter() -> TypeAdapter[Result]:
    return TypeAdapter(Result)
