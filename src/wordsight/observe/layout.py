"""Put lines of text in reading order: a value stays beside its caption, and columns stay apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from textwrap import wrap

from wordsight.models.detectors.ocr_lines import TextLine

_PROSE_WORDS = 3  # in a typical line of a column of prose; a table's cells have fewer
_COLUMN_LINES = 3
_TYPED_WIDTH = 200


@dataclass(frozen=True, eq=False)
class Cell:
    """A line, and where it stands once its page is turned upright."""

    line: TextLine
    left: float
    top: float
    right: float
    bottom: float
    image: int | None  # 1 for the right image of a pair; None for text that the user typed

    @property
    def text(self) -> str:
        return self.line.text

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def overlap(self, other: "Cell") -> float:
        """The share of the narrower one that is above or below the other."""
        shared = min(self.right, other.right) - max(self.left, other.left)
        return shared / min(self.right - self.left, other.right - other.left)


Row = list[Cell]


def in_rows(lines: Sequence[TextLine], image: int) -> list[Row]:
    if not lines:
        return []
    # Angles are cut apart where no line of an upright, sideways or upside-down page points.
    cut = 3 * math.pi / 4
    tilt = median((line.angle + cut) % math.tau - cut for line in lines for _ in line.text)
    return _columns_apart(_rows([_upright(line, tilt, image) for line in lines]))


def _upright(line: TextLine, tilt: float, image: int) -> Cell:
    cos, sin = math.cos(tilt), math.sin(tilt)
    x = line.middle[0] * cos + line.middle[1] * sin
    y = line.middle[1] * cos - line.middle[0] * sin
    length = line.edges[-1] - line.edges[0]
    is_across = abs(math.cos(line.angle - tilt)) < 0.5
    width, height = (line.height, length) if is_across else (length, line.height)
    return Cell(line, x - width / 2, y - height / 2, x + width / 2, y + height / 2, image)


def typed_rows(text: str) -> list[Row]:
    """The user's own words, laid out as on a typewriter."""
    rows = []
    lines = (
        part
        for each in text.splitlines()
        for part in wrap(each.strip(), _TYPED_WIDTH, break_on_hyphens=False)
    )
    for y, words in enumerate(lines):
        sure, edges = (1.0,) * len(words), tuple(range(len(words) + 1))
        line = TextLine(words, sure, (1, 1), (0, y), 0.0, 1.0, edges)
        rows.append([Cell(line, 0, y, len(words), y + 1, None)])
    return rows


def text_of(rows: Sequence[Row], between: str) -> str:
    return between.join(" ".join(cell.text for cell in row) for row in rows)


def _rows(cells: Sequence[Cell]) -> list[Row]:
    """From the left, each cell goes on the row that ends nearest its height."""
    rows: list[Row] = []
    for cell in sorted(cells, key=lambda cell: cell.left):
        fitting = [row for row in rows if _follows(row[-1], cell)]
        if fitting:
            min(fitting, key=lambda row: abs(row[-1].y - cell.y)).append(cell)
        else:
            rows.append([cell])
    return sorted(rows, key=lambda row: median(cell.y for cell in row))


def _follows(first: Cell, second: Cell) -> bool:
    low, high = sorted(cell.bottom - cell.top for cell in (first, second))
    is_level = abs(first.y - second.y) < 0.3 * (low + high) and high < 3 * low
    return is_level and first.overlap(second) < 0.5


def _columns_apart(rows: list[Row]) -> list[Row]:
    for start, row in enumerate(rows):
        for cell in row[1:]:
            gutter = cell.left - cell.line.height / 2
            end = next((n for n in range(start, len(rows)) if _crosses(rows[n], gutter)), len(rows))
            cells = [each for row in rows[start:end] for each in row]
            left = [each for each in cells if each.x < gutter]
            right = [each for each in cells if each.x >= gutter]
            if _is_prose(left) and _is_prose(right):
                parts = (_rows(left), _rows(right), rows[end:])
                return rows[:start] + [row for part in parts for row in _columns_apart(part)]
    return rows


def _crosses(row: Row, x: float) -> bool:
    return any(cell.left < x < cell.right for cell in row)


def _is_prose(cells: Sequence[Cell]) -> bool:
    words = [sum(word[0].isalpha() for word in cell.text.split()) for cell in cells]
    captions = sum(cell.text.endswith(":") or cell.text.startswith(":") for cell in cells)
    is_list = captions * 2 >= len(cells)
    return len(cells) >= _COLUMN_LINES and median(words) >= _PROSE_WORDS and not is_list
