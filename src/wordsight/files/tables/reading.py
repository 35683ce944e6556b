"""Tables of any format as a header and a stream of rows. Text stays text: `007` is never 7."""

import csv
import datetime
import json
import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from wordsight.errors import UsageError
from wordsight.files.tables.formulas import unguard
from wordsight.files.text import detect_encoding, read_lines

log = logging.getLogger(__name__)

Row: TypeAlias = dict[str, Any]
Grid: TypeAlias = Iterator[tuple[int, Sequence[Any]]]  # cells, with the line that they start on

DELIMITED = (".csv", ".tsv", ".tab", ".txt")
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (*DELIMITED, *WORKBOOKS, *JSON_LINES, ".parquet")
DELIMITERS = ",;\t|"
LINES_ABOVE_HEADER = 50
MAX_CELL_CHARACTERS = 1 << 24


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: Callable[[], Iterator[Row]]  # each call starts again from the top


def plain_name(column: object) -> str:
    """The form in which headers are compared: ` Image ` is `image`."""
    return str(column).strip().casefold()


def holds_results(columns: Iterable[str]) -> bool:
    return {"status", "error", "version"} <= set(columns)


def open_table(
    path: Path, expected: Collection[str], encoding: str | None = None, sheet: str | None = None
) -> Table:
    """The header is the row near the top that has the most of the `expected` column names."""
    suffix = path.suffix.lower()
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    if not path.stat().st_size:
        raise UsageError(f"{path} is empty")
    if suffix not in TABLE_SUFFIXES:
        raise UsageError(f"{path} is not a table: use .csv, .tsv, .xlsx, .jsonl or .parquet")
    names = {plain_name(name) for name in expected}
    if suffix in WORKBOOKS:
        return _workbook(path, names, sheet)
    if suffix == ".parquet":
        return _parquet(path)
    if encoding is None:
        encoding = detect_encoding(path)
        if encoding.endswith("1252"):
            log.info("Reading %s as Windows-1252; --encoding names another encoding.", path)
    if suffix in JSON_LINES:
        return _json_lines(path, encoding)
    return _delimited(path, names, encoding)


def json_records(path: Path, encoding: str) -> Iterator[tuple[int, Row]]:
    """Each object of a JSON Lines file, with its line number."""
    for number, line in enumerate(read_lines(path, encoding, newline=None), 1):
        if not line.strip():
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
                for batch in file.iter_batches(batch_size=256):
                    yield from batch.to_pylist()
        except (pyarrow.ArrowException, OSError) as error:
            raise UsageError(f"cannot read {path} as Parquet: {error}") from error

    return Table(tuple(next(rows(), ())), rows)


def _delimited(path: Path, expected: set[str], encoding: str) -> Table:
    import clevercsv

    top = list(islice(read_lines(path, encoding), LINES_ABOVE_HEADER))
    above, _ = _find_header((re.split(f'[{DELIMITERS}"]', line) for line in top), expected)
    # Users' text is full of commas and semicolons; the header has only those that separate.
    dialect = clevercsv.Sniffer().sniff(top[above].strip("\r\n"), delimiters=list(DELIMITERS))
    if dialect is None:
        raise UsageError(f"{path}, line {above + 1}: cannot tell what separates the columns")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))

    def grid() -> Grid:
        lines = islice(read_lines(path, encoding), above, None)
        delimiter = dialect.delimiter or ","
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        line = above + 1
        try:
            for cells in reader:
                yield line, cells
                line = above + reader.line_num + 1
        except csv.Error as error:
            raise UsageError(
                f"{path}, line {line}: a quote is not closed at the end of its cell ({error})"
            ) from error

    table = _from_grid(path, grid, expected)
    if not holds_results(table.columns):
        return table
    return Table(
        table.columns,
        lambda: ({name: unguard(cell) for name, cell in row.items()} for row in table.rows()),
    )


def _workbook(path: Path, expected: set[str], wanted: str | None) -> Table:
    import python_calamine as calamine

    try:
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            shown = calamine.SheetVisibleEnum.Visible
            visible = [each.name for each in book.sheets_metadata if each.visible == shown]
            merges = path.suffix.lower() != ".ods"  # calamine cannot read those of ODS
            if wanted and wanted not in book.sheet_names:
                raise UsageError(f"{path} has no sheet {wanted!r}; it has {', '.join(visible)}")
            names = [wanted] if wanted else visible
            sheets = [book.get_sheet_by_name(name, load_merged_cells=merges) for name in names]
    except calamine.CalamineError as error:
        raise UsageError(f"cannot read {path}: {type(error).__name__}: {error}") from error
    headers = [
        (sheet, *_find_header(islice(sheet.iter_rows(), LINES_ABOVE_HEADER), expected))
        for sheet in sheets
        if sheet.height
    ]
    if not headers:
        raise UsageError(f"{path} is empty")
    sheet, above, _ = max(headers, key=lambda header: header[2])
    if others := [other.name for other, _, _ in headers if other is not sheet]:
        log.warning("Reading sheet %s, not %s; --sheet picks one.", sheet.name, ", ".join(others))

    def grid() -> Grid:
        return islice(_sheet_grid(sheet, sheet.merged_cell_ranges if merges else []), above, None)

    return _from_grid(path, grid, expected)


def _sheet_grid(sheet: Any, merged: Iterable[tuple[tuple[int, int], tuple[int, int]]]) -> Grid:
    """A cell that is merged over several rows belongs to each of them."""
    continued = {
        (row, left)
        for (top, left), (bottom, _) in merged
        for row in range(top + 1, min(bottom, sheet.end[0]) + 1)
    }
    previous: dict[int, Any] = {}
    for row, cells in enumerate(sheet.iter_rows()):
        previous = {
            column: previous.get(column, "") if (row, column) in continued else _as_shown(cell)
            for column, cell in enumerate(cells, sheet.end[1] + 1 - len(cells))
        }
        yield row + 1, list(previous.values())


def _as_shown(cell: Any) -> Any:
    """A workbook stores 7 as 7.0."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return int(cell)
    return str(cell) if isinstance(cell, datetime.timedelta) else cell


def _find_header(top: Iterable[Sequence[Any]], expected: set[str]) -> tuple[int, int]:
    """The header's position, and how many expected names it has. Titles stand above it."""
    filled = [[plain_name(cell) for cell in cells if plain_name(cell)] for cells in top]
    known = [len(expected.intersection(names)) for names in filled]
    if any(known):
        return known.index(max(known)), max(known)
    return max(range(len(filled)), key=lambda index: min(len(filled[index]), 2), default=0), 0


def _from_grid(path: Path, grid: Callable[[], Grid], expected: set[str]) -> Table:
    _, cells = next(grid(), (0, ()))
    header = [str(cell).strip() for cell in cells]
    if not any(header):
        raise UsageError(f"{path} is empty")
    for title in header:
        if plain_name(title) in expected and header.count(title) > 1:
            raise UsageError(f"{path} has the column {title} twice: rename one")
    names = _distinct(header, path)

    def rows() -> Iterator[Row]:
        for line, cells in islice(grid(), 1, None):
            texts = [str(cell).strip() for cell in cells]
            if any(texts[len(names) :]):
                raise UsageError(
                    f"{path}, line {line}: {len(cells)} cells under {len(names)} headers; "
                    "put quotes around text that holds the separator"
                )
            if any(texts):
                padded = [*cells, *[""] * len(names)]
                cells_by_name = zip(names, header, padded, strict=False)
                yield {name: cell for name, title, cell in cells_by_name if title or cell != ""}

    return Table(tuple(name for name, title in zip(names, header, strict=True) if title), rows)


def _distinct(header: Sequence[str], path: Path) -> list[str]:
    """A name for every column, so that one with a blank or repeated header is not lost."""
    names: list[str] = []
    for number, title in enumerate(header, 1):
        name = title or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        if title and name != title:
            log.warning("%s has the column %s twice; the later one is %s.", path, title, name)
        names.append(name)
    return names
