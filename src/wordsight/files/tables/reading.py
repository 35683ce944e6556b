"""Tables of any format as a header and a stream of rows. Text stays text: `007` is never 7."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from wordsight.errors import UsageError
from wordsight.files.tables.delimited import read_delimited
from wordsight.files.tables.grid import CODE_FENCE, Row, Table, holds_results, plain_name
from wordsight.files.text import detect_encoding, read_lines, show_guess

__all__ = [
    "JSON_LINES",
    "TABLE_SUFFIXES",
    "WORKBOOKS",
    "Row",
    "Table",
    "holds_results",
    "json_records",
    "open_table",
    "plain_name",
]

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (*DELIMITED, *WORKBOOKS, *JSON_LINES, ".parquet")


def open_table(
    path: Path, expected: Collection[str], encoding: str | None = None, sheet: str | None = None
) -> Table:
    """The header is the row near the top that has some of the `expected` column names."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    if not path.stat().st_size:
        raise UsageError(f"{path} is empty")
    if suffix not in TABLE_SUFFIXES:
        raise UsageError(f"{path} is not a table: use .csv, .tsv, .xlsx, .jsonl or .parquet")
    names = {plain_name(name) for name in expected}
    if suffix in WORKBOOKS:
        from wordsight.files.tables.workbooks import read_workbook

        return read_workbook(path, names, sheet)
    if suffix == ".parquet":
        return _parquet(path)
    if encoding is None:
        encoding = detect_encoding(path)
        show_guess(path, encoding)
    if suffix in JSON_LINES:
        return _json_lines(path, encoding)
    return read_delimited(path, names, encoding)


def json_records(path: Path, encoding: str) -> Iterator[tuple[int, Row]]:
    """Each object of a JSON Lines file, with its line number."""
    for number, line in enumerate(read_lines(path, encoding, newline=None), 1):
        if not line.strip() or line.startswith(CODE_FENCE):
            continue
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", error)
            raise UsageError(
                f"{path}, line {number}: not valid JSON ({reason}); write one object a line"
            ) from error
        if not isinstance(record, dict):
            raise UsageError(f"{path}, line {number}: each line must be one JSON object")
        yield number, record


def _json_lines(path: Path, encoding: str) -> Table:
    def rows() -> Iterator[Row]:
        return (record for _, record in json_records(path, encoding))

    return Table(tuple({name: None for row in rows() for name in row}), rows)


def _parquet(path: Path) -> Table:
    import pyarrow
    import pyarrow.parquet

    def rows() -> Iterator[Row]:
        try:
            with pyarrow.parquet.ParquetFile(path) as file:
                classes = _class_names(file.schema_arrow.metadata or {})
                for batch in file.iter_batches(batch_size=256):
                    for row in batch.to_pylist():
                        yield row | {c: _named(row[c], classes[c]) for c in classes if c in row}
        except (pyarrow.ArrowException, OSError) as error:
            raise UsageError(f"cannot read {path} as Parquet: {error}") from error

    return Table(tuple(next(rows(), ())), rows)


def _class_names(metadata: Mapping[bytes, bytes]) -> dict[str, list[str]]:
    """Hugging Face stores a `ClassLabel` as a number, and its names in the schema. By column."""
    names = {}
    with suppress(KeyError, ValueError, TypeError, AttributeError):
        for column, feature in json.loads(metadata[b"huggingface"])["info"]["features"].items():
            # A list of labels is written in either way.
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(inner, dict) and inner.get("_type") == "ClassLabel":
                names[column] = list(inner.get("names") or ())
    return names


def _named(cell: Any, names: list[str]) -> Any:
    if isinstance(cell, list):
        return [_named(each, names) for each in cell]
    if isinstance(cell, int) and cell < len(names):
        return names[cell] if cell >= 0 else None  # -1 stands for no label
    return cell
