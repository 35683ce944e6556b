"""A sheet of an Excel or OpenDocument workbook, with its cells as they are shown."""

import datetime
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import python_calamine as calamine

from wordsight.errors import UsageError, first_line
from wordsight.files.tables.cells import Link, as_text
from wordsight.files.tables.grid import LINES_ABOVE_HEADER, Grid, Table, find_header, from_grid

log = logging.getLogger(__name__)

Place: TypeAlias = tuple[int, int]  # row and column, from 0

_EXACT_IN_EXCEL = 10**15
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|([- ()/+])|(0)')
_ID_NAME = re.compile(r"(?i:(?<![a-z])(?:id|code|zip|sku))\s*\Z|[a-z]I[Dd]\Z")
_LINK_FORMULA = re.compile(r'=\s*(?:_xlfn\.)?(?:HYPERLINK|IMAGE)\(\s*"([^"]+)"\s*[,)]', re.I)


def read_workbook(path: Path, expected: set[str], wanted: str | None) -> Table:
    is_xlsx = path.suffix.lower() in (".xlsx", ".xlsm") and zipfile.is_zipfile(path)
    merges = path.suffix.lower() != ".ods"  # calamine cannot read those of ODS
    try:
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            shown = calamine.SheetVisibleEnum.Visible
            visible = [each.name for each in book.sheets_metadata if each.visible == shown]
            if wanted and wanted not in book.sheet_names:
                raise UsageError(f"{path} has no sheet {wanted!r}; it has {', '.join(visible)}")
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=merges, load_hyperlinks=is_xlsx)
                for name in ([wanted] if wanted else visible)
            ]
    except calamine.CalamineError as error:
        raise UsageError(f"cannot read {path}: {type(error).__name__}: {error}") from error
    headers = [
        (sheet, find_header(islice(sheet.iter_rows(), LINES_ABOVE_HEADER), expected))
        for sheet in sheets
        if sheet.height
    ]
    if not headers:
        raise UsageError(f"{path} is empty")
    sheet, header = max(headers, key=lambda pair: len(pair[1].known))
    if others := [other.name for other, _ in headers if other is not sheet]:
        log.warning("Reading sheet %s, not %s; --sheet picks one.", sheet.name, ", ".join(others))
    padded, links = _formats_and_links(path, sheet) if is_xlsx else ({}, {})
    continued = {
        (row, left)
        for (top, left), (bottom, _) in (sheet.merged_cell_ranges if merges else [])
        for row in range(top + 1, min(bottom, sheet.total_height) + 1)
    }
    _warn_of_lost_digits(path, sheet)

    def grid() -> Grid:
        return islice(_sheet_grid(sheet, continued, padded, links), header.place, None)

    table = from_grid(path, grid, expected)
    if not is_xlsx:
        _warn_of_lost_zeros(path, table)
    return table


def _sheet_grid(
    sheet: Any, continued: set[Place], padded: Mapping[Place, str], links: Mapping[Place, str]
) -> Grid:
    """A cell that is merged over several rows belongs to each of them."""

    def shown(cell: Any, place: Place) -> Any:
        cell = padded.get(place) or _as_shown(cell)
        return Link.to(links[place], as_text(cell)) if place in links else cell

    above: dict[int, Any] = {}
    for row, cells in enumerate(sheet.iter_rows()):
        above = {
            at: above.get(at, "") if (row, at) in continued else shown(cell, (row, at))
            for at, cell in enumerate(cells, sheet.end[1] + 1 - len(cells))
        }
        yield row + 1, list(above.values())


def _as_shown(cell: Any) -> Any:
    """A workbook stores 7 as 7.0."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell) if abs(cell) < 2**53 else as_text(cell)
    return str(cell) if isinstance(cell, datetime.timedelta) else cell


def _warn_of_lost_digits(path: Path, sheet: Any) -> None:
    for row, cells in enumerate(sheet.iter_rows(), 1):
        if any(isinstance(cell, float) and abs(cell) >= _EXACT_IN_EXCEL for cell in cells):
            log.warning(
                "%s, row %d: a spreadsheet keeps only 15 digits of a number, so a longer id "
                "may have lost its end. Such a column must be typed or imported as text.",
                path,
                row,
            )
            return


def _warn_of_lost_zeros(path: Path, table: Table) -> None:
    """Number formats are read only from XLSX."""
    for name in filter(_ID_NAME.search, table.columns):
        if any(type(row.get(name)) is int for row in table.rows()):
            log.warning(
                "%s: the column %s has numbers, which are read without any leading zeros that the "
                "sheet shows. To keep those, save it as XLSX.",
                path,
                name,
            )


def _formats_and_links(path: Path, sheet: Any) -> tuple[dict[Place, str], dict[Place, str]]:
    """Numbers that are shown with leading zeros, and the targets of links."""
    padded = {}
    links = {
        (row, left): link.target
        for link in sheet.hyperlinks
        for (top, left), (bottom, _) in [link.range]
        for row in range(top, min(bottom, sheet.total_height) + 1)
        if link.target
    }
    for place, value, number_format in _cells_with_formats(path, sheet.name):
        if isinstance(value, str) and (formula := _LINK_FORMULA.match(value)):
            links[place] = formula[1]
        elif type(value) is int and (text := _with_zeros(value, number_format)):
            padded[place] = text
    return padded, links


def _cells_with_formats(path: Path, name: str) -> Iterator[tuple[Place, Any, str]]:
    """calamine reads neither formats nor formulas. openpyxl does, slowly, so only where needed."""
    with zipfile.ZipFile(path) as archive:
        parts = [each for each in archive.namelist() if re.search(r"(styles|sheet\d*)\.xml$", each)]
        signs = re.compile(rb'formatCode="[^".#]*0[^".#]*0[^".#]*"|HYPERLINK\(|IMAGE\(')
        if not any(signs.search(archive.read(part)) for part in parts):
            return
    import openpyxl

    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of extensions that it cannot keep
            closing(openpyxl.load_workbook(path, read_only=True)) as book,
        ):
            sheet: Any = book[name]
            sheet.reset_dimensions()  # some programs write wrong ones
            for cell in (cell for row in sheet.iter_rows() for cell in row):
                if cell.value is not None:
                    yield (cell.row - 1, cell.column - 1), cell.value, cell.number_format
    except Exception as error:  # it is stricter than calamine, and raises almost anything
        log.warning("%s: ids may lack their leading zeros (%s).", path, first_line(error))


def _with_zeros(number: int, number_format: str) -> str | None:
    """7 as a format such as `00000` or `"P-"000` shows it. None for any other kind of format."""
    parts = _FORMAT_PART.findall(number_format)
    zeros = sum(bool(zero) for *_, zero in parts)
    if number < 0 or zeros < 2 or _FORMAT_PART.sub("", number_format):
        return None
    digits = str(number).zfill(zeros)
    places = iter([digits[: 1 - zeros], *digits[1 - zeros :]])  # the first takes any surplus
    return "".join(next(places) if zero else "".join(literal) for *literal, zero in parts)
