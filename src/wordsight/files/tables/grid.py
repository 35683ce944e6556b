"""Rows of cells as a table: find the header, and name each cell by it."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from wordsight.errors import UsageError
from wordsight.files.folders import IMAGE_SUFFIXES
from wordsight.files.text import shortened

log = logging.getLogger(__name__)

Row: TypeAlias = dict[str, Any]
Grid: TypeAlias = Iterator[tuple[int, Sequence[Any]]]  # cells, with the line that they start on

LINES_ABOVE_HEADER = 50
CODE_FENCE = "```"  # around a table that was copied from a chat
_IMAGE_ENDINGS = tuple(IMAGE_SUFFIXES)


@dataclass(frozen=True)
class Table:
    columns: tuple[str, ...]
    rows: Callable[[], Iterator[Row]]  # each call starts again from the top


@dataclass(frozen=True)
class Header:
    place: int  # how many rows stand above it
    width: int  # up to its last filled cell
    filled: int
    known: frozenset[str]  # the expected names that it has


def plain_name(column: object) -> str:
    """The form in which headers are compared: ` Image ` is `image`."""
    return str(column).strip().casefold()


def holds_results(columns: Iterable[str]) -> bool:
    return {"status", "error", "version"} <= set(columns)


def find_header(top: Iterable[Sequence[Any]], expected: set[str]) -> Header:
    """The first row with an expected name, unless that is a title. Data can hold such names too."""
    rows: list[Header] = []
    found = None
    for place, cells in enumerate(top):
        names = {at: name for at, cell in enumerate(cells, 1) if (name := plain_name(cell))}
        known = frozenset(expected.intersection(names.values()))
        row = Header(place, max(names, default=0), len(names), known)
        if any(_names_an_image(name) for name in names.values() if name not in known):
            if found:
                break
            row = Header(place, row.width, row.filled, frozenset())
        elif known and (not found or _is_title(found, row)):
            found = row
        rows.append(row)
    nothing = Header(0, 0, 0, frozenset())
    return found or max(rows, key=lambda row: min(row.filled, 2), default=nothing)


def _names_an_image(cell: str) -> bool:
    return cell.endswith(_IMAGE_ENDINGS) or cell.startswith(("http://", "https://"))


def _is_title(upper: Header, lower: Header) -> bool:
    has_more = len(lower.known) > len(upper.known)
    if lower.width > upper.width:
        return has_more or upper.filled == 1 or lower.known == upper.known
    return has_more and len(lower.known) == lower.filled


def from_grid(path: Path, grid: Callable[[], Grid], expected: set[str]) -> Table:
    """`grid` starts at the header."""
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
            if any(texts) and "".join(texts) != CODE_FENCE:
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
            shown = shortened(title), shortened(name)
            log.warning("%s has the column %s twice; the later one is %s.", path, *shown)
        names.append(name)
    return names
