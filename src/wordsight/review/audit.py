"""The audit sample: rows drawn at random, whose answers may correct a study's shares."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from wordsight.files.cache import cache_key
from wordsight.files.corrections import plain_words, same_task
from wordsight.files.tables.reading import Row
from wordsight.files.tables.rows import as_text
from wordsight.review.entries import Entry

PLACE = "audit"  # in the order of the draw, from 1
POPULATION = "audit_of"  # how many rows it was drawn from
# The sample stands for a run only while this share of its rows had a chance to be drawn.
_COVERED = 0.9


@dataclass(frozen=True)
class Audit:
    places: Mapping[int, int]  # by entry number
    done: int
    usable: frozenset[int]  # entry numbers
    population: int
    outdated: bool

    @property
    def drawn(self) -> int:
        return len(self.places)

    @property
    def note(self) -> str:
        if self.outdated:
            return "The audit sample was drawn from other rows than these: draw it again."
        if self.done and not self.usable:
            return "The audit sample does not count yet, because its first row has no answer."
        if len(self.usable) < self.done:
            return (
                f"Only the first {len(self.usable):,} rows of the audit sample count, "
                "because the next one has no answer yet."
            )
        return ""


def audit_of(
    entries: Sequence[Entry],
    saved: Mapping[int, Row],
    answered: Container[int],
    table: Sequence[Row],
) -> Audit:
    """Only the rows before the first gap count: those that a person skips are not random."""
    population = _population(entries)
    marked = [e for e in population if e.number in saved and _whole(saved[e.number], PLACE)]
    if not marked:
        return Audit({}, 0, frozenset(), len(population), outdated=False)
    places = {entry.number: _whole(saved[entry.number], PLACE) for entry in marked}
    drawn_from = min(_whole(saved[entry.number], POPULATION) for entry in marked)
    questions = {plain_words(entry.question) for entry in marked}
    drawn = {
        _whole(row, PLACE)
        for row in table
        if _whole(row, POPULATION) == drawn_from
        and plain_words(as_text(row.get("question"))) in questions
        and same_task(row, marked[0].choices)
    }
    still_here = len(set(places.values())) / max(len(drawn), 1)
    outdated = drawn_from * still_here < _COVERED * len(population)
    in_order = () if outdated else sorted(places, key=places.__getitem__)
    usable = frozenset(takewhile(answered.__contains__, in_order))
    return Audit(places, sum(n in answered for n in places), usable, drawn_from, outdated)


def draw(entries: Sequence[Entry], earlier: Audit, count: int) -> dict[Entry, Row]:
    """The cells that mark `count` more rows, or a fresh sample if the earlier one is outdated.

    The order is a hash of the content: nobody can draw again for a better sample, every variable
    gets the same rows, and a fresh sample holds much of the earlier one.
    """
    population = _population(entries)
    kept = {} if earlier.outdated else earlier.places
    drawn_from = earlier.population if kept else len(population)
    distinct = {entry.key: entry for entry in population if entry.number not in kept}
    shuffled = sorted(distinct.values(), key=lambda e: cache_key("audit", e.subject, e.text))
    dropped = [e for e in population if e.number in earlier.places and e.number not in kept]
    marks: dict[Entry, Row] = {entry: {PLACE: None, POPULATION: None} for entry in dropped}
    for place, entry in enumerate(shuffled[:count], max(kept.values(), default=0) + 1):
        marks.pop(entry, None)  # so that it comes after any copy of it that is dropped
        marks[entry] = {PLACE: place, POPULATION: drawn_from}
    return marks


def _population(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if not entry.error]


def _whole(row: Row, column: str) -> int:
    cell = as_text(row.get(column))
    return int(cell) if cell.isdecimal() else 0
