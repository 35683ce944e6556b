"""A run, together with what its table of corrections says of it."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Self

from wordsight.files.corrections import Corrections, answer_in
from wordsight.files.images import content_hash
from wordsight.files.results import one_per_question, read_results
from wordsight.files.tables.reading import Row
from wordsight.records import Candidate, Result
from wordsight.render.thumbnails import ImageFinder
from wordsight.review.audit import Audit, audit_of
from wordsight.review.entries import Entries, Entry
from wordsight.review.learned import Ranked, learned_path, read_learned
from wordsight.review.matching import Matching, answer_for, names_of
from wordsight.review.rows import ReviewedAnswer, ReviewedRow, reviewed_row

_NAMED_IN_A_NOTE = 10


class Review:
    """With no `finder`, no path in the results is opened. `run` names the results' content."""

    def __init__(
        self,
        results: Iterable[Result],
        corrections: Corrections | None = None,
        finder: ImageFinder | None = ImageFinder(),  # noqa: B008 (it has no state)
        run: str = "",
    ) -> None:
        self.entries = Entries(results)
        self.corrections, self.finder, self.run = corrections, finder, run
        self.lock = threading.RLock()  # for whoever shares a review between threads
        self.answers: dict[int, str] = {}  # the reviewer's, by entry number
        self.saved: dict[int, list[Row]] = {}  # the table's rows about each entry
        self.unmatched: list[str] = []
        self.learned: dict[int, Ranked] = {}
        folder = corrections.path.parent if corrections else Path()
        self._matching = Matching(self.entries.all, finder, folder)
        self._table: list[Row] = []
        self._audits: dict[str, Audit] = {}
        self.refresh()
        if corrections and run:
            self.learned = read_learned(learned_path(corrections.path, run))

    @classmethod
    def open(
        cls, results: Path, corrections: Path | None = None, image_root: Path | None = None
    ) -> Self:
        table = Corrections(corrections) if corrections else None
        finder = ImageFinder(image_root, results.parent)
        return cls(read_results(results), table, finder, run_id(results))

    def refresh(self) -> None:
        """Read the table again: another tab, server or spreadsheet may have changed it."""
        with self.lock:
            self.use(self.corrections.rows() if self.corrections else [])

    def use(self, table: list[Row]) -> None:
        """Take these as the table's rows. Of several about one entry, the last holds."""
        saved: dict[int, list[Row]] = {}
        answers: dict[int, str] = {}
        unmatched = []
        for row, entries in zip(table, self._matching.about(table), strict=True):
            given = {
                e.number: answer for e in entries if (answer := answer_for(row, e)) is not None
            }
            answers |= given
            if not given and answer_in(row) is not None:
                unmatched.append(row)
            for entry in entries:
                saved.setdefault(entry.number, []).append(row)
        self.saved, self.answers, self.unmatched = saved, answers, names_of(unmatched)
        self._table, self._audits = table, {}

    @property
    def unmatched_note(self) -> str:
        if not (self.unmatched and self.corrections):
            return ""
        count, named = len(self.unmatched), self.unmatched[:_NAMED_IN_A_NOTE]
        more = f" and {count - len(named):,} more" if count > len(named) else ""
        subject = "1 correction fits" if count == 1 else f"{count:,} corrections fit"
        kept = f"kept in {self.corrections.path.name}"
        return f"{subject} no row of these results ({kept}): {', '.join(named)}{more}."

    def audit(self, variable: str) -> Audit:
        if variable not in self._audits:
            latest = {number: rows[-1] for number, rows in self.saved.items()}
            entries = self.entries.by_variable.get(variable, [])
            self._audits[variable] = audit_of(entries, latest, self.answers, self._table)
        return self._audits[variable]

    def rows(self) -> Iterator[ReviewedRow]:
        for place, entries in groupby(self.entries.all, lambda entry: entry.row):
            row = self.entries.row(place)
            parts = (replace(part, columns=row.columns) for part in one_per_question([row]))
            answers = tuple(map(self._answer, entries, parts))
            yield reviewed_row(row, answers, self.entries.has_tags, bool(self.learned))

    def answer(self, entry: Entry) -> ReviewedAnswer:
        columns = self.entries.row(entry.row).columns
        return self._answer(entry, replace(self.entries.result(entry), columns=columns))

    def images(self, entry: Entry) -> list[Path | None]:
        return [self.finder.find_seen(seen).path if self.finder else None for seen in entry.images]

    def _answer(self, entry: Entry, model: Result) -> ReviewedAnswer:
        reviewer = self.answers.get(entry.number)
        ranked = self.learned.get(entry.number, ()) if reviewer is None else ()
        relearned = tuple(Candidate(*each) for each in ranked)
        audited = entry.number in self.audit(entry.variable).usable
        return ReviewedAnswer(entry.variable, model, reviewer, relearned, audited)


def run_id(results: Path) -> str:
    return content_hash(results)[:16] if results.is_file() else ""
