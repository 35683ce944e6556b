"""What the figures on a page say of one another: ticks of an axis, extremes and sums."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations, pairwise

from wordsight.observe.layout import Cell
from wordsight.reason.reading.spans import Page, Span

_MOST_TERMS = 200
_REACH = 5


def ticks(numbers: Sequence[Span], page: Page) -> set[Cell]:
    """Numbers that stand alone, and rise in equal steps along a row or a column."""
    alone = {s.cell: Decimal(s.value) for s in numbers if len(s.cell.text) <= len(s.printed) + 2}
    found: set[Cell] = set()
    for cell, value in alone.items():
        row = page.rows[page.row_of[cell]]
        place = row.index(cell)
        for before, after in (row[:place][::-1], row[place + 1 :]), page.column(cell):
            if before and after and (first := before[0]) in alone and (last := after[0]) in alone:
                is_even = value - alone[first] == alone[last] - value != 0
                found.update([first, cell, last] if is_even else [])
    return found


def with_labels(span: Span, page: Page) -> list[Cell]:
    """A figure's cell, and those that may name it: the nearest with a word, or else under it."""
    row, (_, below) = page.rows[page.row_of[span.cell]], page.column(span.cell)
    named = [cell for cell in row[: row.index(span.cell)] if any(map(str.isalpha, cell.text))]
    return [span.cell, *(named[-1:] or below[:1] + row[:1])]


def sums(numbers: Sequence[Span]) -> set[Decimal]:
    """Of any two different amounts."""
    amounts = {Decimal(span.value) for span in numbers[-_MOST_TERMS:] if "." in span.value}
    return {one + other for one, other in combinations(filter(None, amounts), 2)}


def parts_in_sums(numbers: Sequence[Span]) -> dict[str, set[str]]:
    """By amount, the parts that it plays in the arithmetic of the amounts printed near it."""
    amounts = [
        (s.value, abs(Decimal(s.value))) for s in numbers if "." in s.value and float(s.value)
    ]
    parts = defaultdict(set)
    for n, (value, amount) in enumerate(amounts):
        for (one, a), (other, b) in combinations(amounts[max(n - _REACH, 0) : n], 2):
            if amount == a + b or (amount == a - b and b < a / 100):  # the second is a rounding
                parts[value].add("sum")
                parts[one if a > b else other].add("term")
        for (one, a), (_, b) in pairwise(amounts[n + 1 : n + 1 + _REACH]):
            if amount == a - b and b >= a / 1000:
                parts[value].add("difference")
                parts[one].add("minuend")
    return parts
