"""Result rows as JSON Lines, CSV, XLSX or Parquet. Only JSON Lines keeps the trace."""

import csv
import json
import logging
import re
from collections.abc import Callable, Iterator
from datetime import date
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from wordsight.errors import UsageError
from wordsight.files.tables.formulas import guard
from wordsight.files.tables.reading import Row
from wordsight.files.tables.values import as_value
from wordsight.records import AnswerType

log = logging.getLogger(__name__)

Rows: TypeAlias = Callable[[], Iterator[Row]]
Writer: TypeAlias = Callable[[Path, Rows], None]

EXCEL_ROWS = 1_048_575  # below the header
EXCEL_CELL_CHARACTERS = 32_767
PARQUET_GROUP_ROWS = 4096
# What some readers take for the end of a line, a terminal for a command, or UTF-8 cannot hold.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def writer_for(path: Path) -> Writer:
    writers = {".jsonl": _jsonl, ".csv": _csv, ".xlsx": _xlsx, ".parquet": _parquet}
    if path.suffix.lower() not in writers:
        raise UsageError(f"cannot write {path}: its name must end in one of {', '.join(writers)}")
    write = writers[path.suffix.lower()]
    if write is _jsonl:
        return write
    prepare = _with_described_image if write is _csv else _with_values
    return lambda draft, rows: write(draft, lambda: map(prepare, rows()))


def _typed_columns(row: Row) -> dict[str, AnswerType]:
    """Those that hold numbers or dates, by the row's trace."""
    trace = row.get("trace", {})
    parts = {f"{name}_answer": each["trace"] for name, each in trace.get("variables", {}).items()}
    kinds = {name: each.get("answer_type") for name, each in ({"answer": trace} | parts).items()}
    return {name: kind for name, kind in kinds.items() if kind in ("number", "date")}


def _with_values(row: Row) -> Row:
    values = {name: as_value(row[name], kind) for name, kind in _typed_columns(row).items()}
    return _with_described_image(row) | values


def _with_described_image(row: Row) -> Row:
    """With no trace, only these columns can show that a photo was replaced since."""
    images = row.get("trace", {}).get("images") if "candidates" not in row else None
    if not images or "description" not in row:
        return row
    return row | {"image_path": images[0]["path"], "image_sha256": images[0]["sha256"]}


def check_room(suffix: str, rows: int) -> None:
    if suffix.lower() == ".xlsx" and rows > EXCEL_ROWS:
        raise UsageError(f"a sheet holds {EXCEL_ROWS:,} rows: write .csv or .parquet")


def json_line(row: Row) -> str:
    line = json.dumps(row, ensure_ascii=False)
    return _UNSAFE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"


def _jsonl(path: Path, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(map(json_line, rows()))


def _csv(path: Path, rows: Rows) -> None:
    columns = _column_types(rows)
    # Without the byte-order mark, Excel takes the file for the local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        # Quoted throughout, so that no reader splits a cell at a semicolon or trims its spaces.
        writer = csv.writer(file, quoting=csv.QUOTE_ALL)
        writer.writerow(guard(_text(name)) for name in columns)
        for row in map(_for_sheet, rows()):
            cells = (row.get(name) for name in columns)
            writer.writerow(c if isinstance(c, int | float) else guard(_text(c)) for c in cells)


def _xlsx(path: Path, rows: Rows) -> None:
    import xlsxwriter

    columns = _column_types(rows)
    with TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "default_date_format": "yyyy-mm-dd"}
        book = xlsxwriter.Workbook(path, options)
        book.use_zip64()
        sheet = book.add_worksheet("results")
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(columns), 18)
        bold = book.add_format({"bold": True})
        for place, name in enumerate(columns):
            sheet.write_string(0, place, _text(name), bold)
        for line, row in enumerate(map(_for_sheet, rows()), 1):
            check_room(".xlsx", line)
            for place, name in enumerate(columns):
                _write_cell(sheet, line, place, row.get(name))
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error  # the OSError, which says whether the disk is full


def _for_sheet(row: Row) -> Row:
    """Warnings as plain sentences, and a blank cell for none, so that they can be filtered."""
    warnings = row.get("warnings")
    return row | {"warnings": " | ".join(warnings)} if isinstance(warnings, list) else row


def _write_cell(sheet: Any, line: int, place: int, cell: Any) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(line, place, cell)
    elif isinstance(cell, int | float) and abs(cell) < 1e15:  # Excel keeps 15 digits
        sheet.write_number(line, place, cell)
    elif isinstance(cell, date) and cell.year >= 1900:  # where Excel's calendar starts
        sheet.write_datetime(line, place, cell)
    elif text := _text(cell):
        if len(text) > EXCEL_CELL_CHARACTERS:
            log.warning("Row %d of the workbook has a cell that was cut to Excel's limit.", line)
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for XML
            sheet.write_rich_string(line, place, text[0], text[1], text[2:EXCEL_CELL_CHARACTERS])
        else:
            sheet.write_string(line, place, text)


def _parquet(path: Path, rows: Rows) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    candidate = pa.struct([("text", pa.string()), ("confidence", pa.float64())])
    fixed = {"confidence": pa.float64(), "candidates": pa.list_(candidate)}
    by_kind = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
    by_kind[date] = pa.date32()
    kinds = _column_types(rows)
    types = {name: by_kind[kind] for name, kind in kinds.items()}
    if "candidates" in types:
        types |= fixed
    if "warnings" in types:
        types["warnings"] = pa.list_(pa.string())
    schema = pa.schema([(_text(name), kind) for name, kind in types.items()])
    remaining = rows()
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        while group := list(islice(remaining, PARQUET_GROUP_ROWS)):
            arrays = []
            for name, kind in types.items():
                cells = [row.get(name) for row in group]
                if kind == pa.string():
                    cells = [cell if cell is None else _text(cell) for cell in cells]
                elif kind == pa.float64():
                    cells = [cell if cell is None else float(cell) for cell in cells]
                arrays.append(pa.array(cells, kind))
            writer.write_batch(pa.record_batch(arrays, schema=schema))


def _column_types(rows: Rows) -> dict[str, type]:
    """Every column that any row has. One that mixes kinds of value becomes text."""
    seen: dict[str, set[type]] = {}
    for row in rows():
        for name, cell in row.items():
            too_large = isinstance(cell, int) and abs(cell) >= 2**63
            seen.setdefault(name, set()).add(str if too_large else type(cell))
        for name, kind in _typed_columns(row).items():  # even where every answer is null
            seen[name].add(date if kind == "date" else float)
    seen.pop("trace", None)
    if "version" in seen:
        seen["version"] = seen.pop("version")
    plain: dict[frozenset[type], type] = {
        frozenset({kind}): kind for kind in (bool, int, float, date)
    }
    plain[frozenset({int, float})] = float
    return {name: plain.get(frozenset(kinds - {type(None)}), str) for name, kinds in seen.items()}


def _text(cell: Any) -> str:
    if cell is None:
        return ""
    text = str(cell) if isinstance(cell, str | date) else json.dumps(cell, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()  # a file name need not be Unicode
