"""CSV and TSV, with whatever separator the header has."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice, tee
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.files.tables.formulas import unguard
from wordsight.files.tables.grid import (
    LINES_ABOVE_HEADER,
    Grid,
    Table,
    find_header,
    from_grid,
    holds_results,
)
from wordsight.files.text import read_lines

MAX_CELL_CHARACTERS = 1 << 24
# Quotes that a program would have written, around a quote, a comma or a break.
_NEEDED_QUOTES = re.compile(r'(?:^|\t)"(?:[^"]*[,\t\r\n]|[^"]*""|")')


def read_delimited(path: Path, expected: set[str], encoding: str) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    top = list(islice(read_lines(path, encoding), LINES_ABOVE_HEADER))
    usual_first = "\t,;|" if path.suffix.lower() in (".tsv", ".tab") else ",;\t|"
    layouts = [(*_layout(top, each, expected), each) for each in usual_first]
    _, above, delimiter = max(layouts, key=lambda layout: layout[0])

    def lines() -> Iterator[str]:
        return islice(read_lines(path, encoding), above, None)

    is_plain = delimiter == "\t" and not _has_quoting(lines())

    def grid() -> Grid:
        reader = csv.reader(
            lines(),
            delimiter=delimiter,
            quoting=csv.QUOTE_NONE if is_plain else csv.QUOTE_MINIMAL,
            skipinitialspace=True,
            strict=True,
        )
        line = above + 1
        try:
            for cells in reader:
                yield line, cells
                line = above + reader.line_num + 1
        except csv.Error as error:
            raise UsageError(
                f"{path}, line {line}: a quote is not closed at the end of its cell ({error})"
            ) from error

    table = from_grid(path, grid, expected)
    if not holds_results(table.columns):
        return table
    return Table(
        table.columns,
        lambda: ({name: unguard(cell) for name, cell in row.items()} for row in table.rows()),
    )


def _layout(top: Sequence[str], delimiter: str, expected: set[str]) -> tuple[tuple[int, ...], int]:
    """How well `delimiter` fits, and how many lines then stand above the header."""
    reader = csv.reader(top, delimiter=delimiter, skipinitialspace=True)
    rows, ends = [], [0]
    try:
        for cells in reader:
            rows.append(cells)
            ends.append(reader.line_num)
    except csv.Error:  # an overlong cell, which is reported when its row is read
        rows.append([])
    header = find_header(rows, expected)
    below = next((cells for cells in rows[header.place + 1 :] if any(cells)), None)
    splits = len(rows[header.place]) > 1 and (below is None or len(below) > 1)
    above = ends[header.place]
    # Users' text is full of commas and semicolons, so the earliest header is the true one.
    return (bool(header.known), splits, -above, len(header.known), header.filled), above


def _has_quoting(lines: Iterator[str]) -> bool:
    """Plain TSV has none, and its quotes are text. Spreadsheets and pandas quote as in CSV."""
    parsed, written = tee(lines)
    reader = csv.reader(parsed, delimiter="\t", skipinitialspace=True, strict=True)
    is_quoted, read, tabs = False, 0, 0
    try:
        for cells in reader:
            record = list(islice(written, reader.line_num - read))
            if not read:
                is_quoted, tabs = '"' in record[0], len(cells) - 1
            read = reader.line_num
            whole_rows = sum(line.count("\t") == tabs for line in record) if tabs else 0
            if whole_rows > (1 if len(cells) == tabs + 1 else 0):
                return False  # two stray quotes would swallow the rows or cells between them
            is_quoted = is_quoted or bool(_NEEDED_QUOTES.search("".join(record)))
    except csv.Error:
        return False
    return is_quoted
