"""The stretches of a page's text that could be an answer."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property
from statistics import median
from typing import NamedTuple

from wordsight.files.tables.values import PrintedDate, dates_in, decimal_mark, numbers_in
from wordsight.observe.layout import Cell, Row, text_of
from wordsight.records import AnswerType, DateOrder, Quote

LEAST_LIKENESS = 0.7  # of a model's reply to the span that it is taken to mean
_LINES_IN_A_PHRASE = 3
_FEW_LINES = 12
_ROWS_SEEN = 20
_LINES_IN_A_MEME = 6
_LONGEST_SPAN = 300  # characters
_WORD = re.compile(r"[^\s:,;]+(?:[:,]\d+\S*)*")
_AFTER_CAPTION = re.compile(r"(?<!\d):|:(?!\d)")
_ASIDE = re.compile(r"\s*\([^()]*\d[^()]*\)?$|\s+\S*\d\S*\)$|(\s+\S*\d{4}\S*)+$")
_CODE = re.compile(r"\+?\d[\d ()-]{6,}\d|[^\s:,]*\d(?:[^\s:,]|[:,]\d)*")
_NAME = re.compile(r"\b[a-z]+ ([A-Z][a-z]+(?: [A-Z][a-z]+)*)")  # within a sentence
_EDGES = ' :;,*|="\N{COPYRIGHT SIGN}'


class Piece(NamedTuple):
    cell: Cell
    start: int
    end: int


@dataclass(frozen=True)
class Span:
    pieces: tuple[Piece, ...]
    value: str  # as an answer
    date: PrintedDate | None = field(default=None, compare=False)

    @property
    def printed(self) -> str:
        return _printed(self.pieces)

    @property
    def cell(self) -> Cell:
        return self.pieces[0].cell

    @property
    def legibility(self) -> float:
        """The chance that OCR got every letter and digit right."""
        return math.prod(
            chance
            for cell, start, end in self.pieces
            for chance, each in zip(cell.line.chances[start:end], cell.text[start:end], strict=True)
            if each.isalnum()
        )

    def quote(self) -> Quote:
        if self.cell.image is None:
            return Quote(self.printed)
        boxes = [cell.line.box(start, end) for cell, start, end in self.pieces]
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        box = (min(lefts), min(tops), max(rights), max(bottoms))
        return Quote(self.printed, box, self.cell.image)


class Page:
    """All the text of one row of input."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.cells = [cell for row in rows for cell in row]
        self.row_of = {cell: n for n, row in enumerate(rows) for cell in row}
        self._columns: dict[Cell, tuple[list[Cell], list[Cell]]] = {}

    @cached_property
    def usual_height(self) -> float:
        return median(cell.line.height for cell in self.cells)

    @property
    def is_sparse(self) -> bool:
        """As a sign or a street is: no line heads the others, and they make no prose."""
        return len(self.cells) < _FEW_LINES

    @property
    def is_long(self) -> bool:
        return len(self.rows) > _ROWS_SEEN

    @cached_property
    def characters(self) -> int:
        return sum(len(cell.text) + 1 for cell in self.cells)

    def spans(self, kind: AnswerType | None, order: DateOrder | None) -> list[Span]:
        if kind == "number":
            mark = decimal_mark(text_of(self.rows, " "))
            return [
                Span((Piece(cell, start, end),), number)
                for cell in self.cells
                for start, end, number in numbers_in(cell.text, mark)
            ]
        if kind == "date":
            return list(self._dates(order))
        return list(dict.fromkeys(filter(None, map(_text_span, self._phrases()))))

    def nearest(self, reply: str) -> Span | None:
        """The run of words that a model's reply is most like, if it is like any."""
        wanted = bare(reply)
        matcher = SequenceMatcher(None, b=wanted, autojunk=False)
        best, least = None, LEAST_LIKENESS
        for words in self._runs:
            for start in range(len(words)):
                text = ""
                for end in range(start, len(words)):
                    text += words[end][0]
                    if len(text) > 1.5 * len(wanted):
                        break
                    matcher.set_seq1(text)
                    if matcher.quick_ratio() > least and (ratio := matcher.ratio()) > least:
                        best, least = [piece for _, piece in words[start : end + 1]], ratio
        return _text_span(best) if best else None

    def column(self, cell: Cell) -> tuple[list[Cell], list[Cell]]:
        """The cells above and below a cell, nearest first."""
        if cell not in self._columns:
            self._columns[cell] = self._column(cell)
        return self._columns[cell]

    def _column(self, cell: Cell) -> tuple[list[Cell], list[Cell]]:
        others = [
            other
            for other in self.cells
            if other.image == cell.image
            and self.row_of[other] != self.row_of[cell]
            and other.overlap(cell) > 0.5
        ]
        others.sort(key=lambda other: abs(other.y - cell.y))
        return [o for o in others if o.y < cell.y], [o for o in others if o.y >= cell.y]

    def _dates(self, order: DateOrder | None) -> Iterator[Span]:
        for row in self.rows:
            for found in dates_in(" ".join(cell.text for cell in row)):
                pieces, offset = [], 0
                for cell in row:
                    start, end = max(found.start - offset, 0), found.end - offset
                    if start < min(end, len(cell.text)):
                        pieces.append(Piece(cell, start, min(end, len(cell.text))))
                    offset += len(cell.text) + 1
                yield Span(tuple(pieces), found.read_as(order).isoformat(), found)

    def _phrases(self) -> Iterator[list[Piece]]:
        """Each line, its parts, and the lines that go on from it."""
        for cell in self.cells:
            starts = {0, *(colon.end() for colon in _AFTER_CAPTION.finditer(cell.text))}
            ends = {len(cell.text), *(aside.start() for aside in _ASIDE.finditer(cell.text))}
            yield from (
                [Piece(cell, start, end)] for start in sorted(starts) for end in sorted(ends)
            )
            yield from ([Piece(cell, *code.span())] for code in _CODE.finditer(cell.text))
            yield from ([Piece(cell, *name.span(1))] for name in _NAME.finditer(cell.text))
        for chain in self.chains:
            whole = [Piece(cell, 0, len(cell.text)) for cell in chain]
            for start in range(len(whole) - 1):
                ends = set(range(start + 2, min(start + _LINES_IN_A_PHRASE, len(whole)) + 1))
                yield from (whole[start:end] for end in sorted(ends))
            if len(whole) > _LINES_IN_A_PHRASE:
                yield whole
        tallest = max((cell.line.height for cell in self.cells), default=0)
        large = [cell for cell in self.cells if cell.line.height > 0.6 * tallest]
        if 1 < len(large) <= _LINES_IN_A_MEME:
            yield [Piece(cell, 0, len(cell.text)) for cell in large]

    @cached_property
    def chains(self) -> list[list[Cell]]:
        """Lines of one size that follow closely, along a row or down the page."""
        chains: list[list[Cell]] = []
        for cell in self.cells:
            for chain in reversed(chains[-8:]):
                if _goes_on(chain[-1], cell):
                    chain.append(cell)
                    break
            else:
                chains.append([cell])
        return chains

    @cached_property
    def _runs(self) -> list[list[tuple[str, Piece]]]:
        """Words in the orders in which they may be read, each with its letters and digits."""
        return [
            [
                (bare(word[0]), Piece(cell, *word.span()))
                for cell in cells
                for word in _WORD.finditer(cell.text)
            ]
            for cells in (self.cells, *(chain for chain in self.chains if len(chain) > 1))
        ]


def bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, bare(one), bare(other), autojunk=False).ratio()


def _goes_on(first: Cell, second: Cell) -> bool:
    low, high = sorted(cell.line.height for cell in (first, second))
    if first.image != second.image or high > 1.5 * low:
        return False
    if first.overlap(second) > 0.5:
        return 0 < second.y - first.y < 1.5 * high
    return abs(first.y - second.y) < low / 2 and -low < second.left - first.right < low


def _text_span(pieces: Sequence[Piece]) -> Span | None:
    joined: dict[Cell, Piece] = {}
    for cell, start, end in pieces:
        joined[cell] = Piece(cell, joined[cell].start if cell in joined else start, end)
    trimmed = list(joined.values())
    cell, start, end = trimmed[0]
    trimmed[0] = Piece(cell, end - len(cell.text[start:end].lstrip(_EDGES)), end)
    cell, start, end = trimmed[-1]
    trimmed[-1] = Piece(cell, start, start + len(cell.text[start:end].rstrip(_EDGES)))
    text = _printed(trimmed)
    is_whole = bare(text) and len({piece.cell.image for piece in trimmed}) == 1
    return Span(tuple(trimmed), text) if is_whole and len(text) <= _LONGEST_SPAN else None


def _printed(pieces: Sequence[Piece]) -> str:
    return " ".join(cell.text[start:end] for cell, start, end in pieces).strip()
