"""A review as a page lists it: the least confident rows first, with the run's scores."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from markupsafe import Markup

from wordsight.errors import UsageError
from wordsight.evaluation.grading import CORRECT_FROM
from wordsight.evaluation.metrics.marks import Mark
from wordsight.evaluation.saved import read_run
from wordsight.files.inputs import ANSWER_ROLES
from wordsight.files.tables.reading import plain_name
from wordsight.records import Trace
from wordsight.render.html import Verdict, card
from wordsight.render.thumbnails import Figure
from wordsight.report.scores import Scores, scores_of
from wordsight.review.entries import Entry
from wordsight.review.rows import is_doubtful
from wordsight.review.state import Review
from wordsight.runs.tally import counted
from wordsight.summary import summarise
from wordsight.summary.figures import VariableSummary

log = logging.getLogger(__name__)

NUMBER_KEYS = 10  # with more labels than this, the keys pick among a row's likeliest
TEXT_SHOWN = 200


@dataclass
class ListedRun:
    name: str
    review: Review
    marks: Sequence[Mark] = ()  # of a labelled run, for each entry
    scores: Scores | None = None

    @property
    def made_with(self) -> list[str]:
        return list(filter(None, self.review.entries.made_with))

    @property
    def headline(self) -> str:
        entries, answers = self.review.entries, self.review.answers
        failed = {e.row for e in entries.all if e.error and e.number not in answers}
        reviewed = {e.row for e in entries.all if e.number in answers}
        counts = {"failed": len(failed), "reviewed": len(reviewed)}
        further = [f"{count:,} {state}" for state, count in counts.items() if count]
        return ", ".join([counted(entries.row_count, "row"), *further])

    def summaries(self) -> list[VariableSummary]:
        return [] if self.review.entries.describes else summarise(self.review)

    @cached_property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """For each variable; none where it is open, or each row has choices of its own."""
        by_variable = self.review.entries.by_variable
        offered = {name: {e.choices for e in entries} for name, entries in by_variable.items()}
        return {name: each.pop() if len(each) == 1 else () for name, each in offered.items()}

    def counts(self, variable: str) -> Counter[str]:
        """Of the answers that stand."""
        return Counter(filter(None, map(self._answer, self.review.entries.by_variable[variable])))

    def doubtful_first(self, entries: Iterable[Entry]) -> list[Entry]:
        return sorted(entries, key=self._certainty)

    def facts(self, entry: Entry) -> dict[str, Any]:
        """What the page shows and filters by. Whatever does not apply is left out."""
        learned, confidence = self._present(entry)
        labels, mark = self.labels[entry.variable], self._mark(entry)
        flagged = is_doubtful(confidence, entry.warnings) if learned else entry.flagged
        facts = {
            "number": entry.number,
            "name": entry.name or entry.id,
            "images": len(entry.images),
            "question": "" if entry.variable else entry.question,
            "text": (entry.text or ("" if entry.images else entry.words))[:TEXT_SHOWN],
            "model": entry.answer,
            "learned": learned,
            "choices": () if labels else entry.choices,
            "likely": () if 0 < len(labels) <= NUMBER_KEYS else entry.likely,
            "error": entry.error,
            "flagged": flagged,
            "warnings": entry.warnings,
            "audit": self.review.audit(entry.variable).places.get(entry.number),
            "pair": mark and (mark.right_answer, mark.prediction),
        }
        exact = {
            "confidence": None if confidence is None else round(confidence, 4),
            "saved": self.review.answers.get(entry.number),
            "correct": _is_correct(mark),
        }
        facts = {name: fact for name, fact in facts.items() if fact}
        return facts | {name: fact for name, fact in exact.items() if fact is not None}

    def words(self, entry: Entry) -> str:
        """What a search looks through."""
        mark = self._mark(entry)
        texts = [entry.id, entry.name, entry.question, entry.text, self._answer(entry), entry.error]
        texts += [entry.words, *entry.warnings, mark.right_answer if mark else None]
        return " ".join(filter(None, texts)).lower()

    def card(
        self,
        entry: Entry,
        figures: Sequence[Figure],
        columns: Collection[str] | None = None,
        trace: Trace | None = None,
    ) -> Markup:
        """With `columns`, only those of the passed-through columns are shown.

        `trace` replaces the row's own.
        """
        answer, mark = self.review.answer(entry), self._mark(entry)
        result = replace(answer.result, trace=trace or answer.model.trace)
        is_reviewed = answer.reviewer is not None
        if columns is not None:
            result = replace(result, columns={name: result.columns.get(name) for name in columns})
        verdict = Verdict(
            source="reviewer" if is_reviewed else "learned" if answer.learned else None,
            model_answer=entry.answer,
            right_answer=mark.right_answer if mark else None,
            correct=_is_correct(mark),
        )
        return card(result, figures, verdict=verdict)

    def _answer(self, entry: Entry) -> str | None:
        return self.review.answers.get(entry.number, self._present(entry)[0] or entry.answer)

    def _present(self, entry: Entry) -> tuple[str | None, float | None]:
        """The label that was learned, if any, and the confidence in the answer that stands."""
        ranked = self.review.learned.get(entry.number)
        return ranked[0] if ranked else (None, entry.confidence)

    def _certainty(self, entry: Entry) -> tuple[bool, bool, bool, float]:
        reviewed = entry.number in self.review.answers
        return reviewed, not entry.error, not entry.warnings, self._present(entry)[1] or 0.0

    def _mark(self, entry: Entry) -> Mark | None:
        return self.marks[entry.number - 1] if self.marks else None


def make_listing(review: Review, path: Path, name: str) -> ListedRun:
    entries = review.entries
    if not entries.all:
        raise UsageError(f"{path} has no results")
    has_answers = {"grading", *ANSWER_ROLES} & set(map(plain_name, entries.columns))
    if has_answers and not (entries.describes or entries.has_variables):
        try:
            run = read_run(path, name)
        except UsageError as error:
            log.warning("No scores are shown: %s.", error)
        else:
            return ListedRun(name, review, run.marks, scores_of(run))
    return ListedRun(name, review)


def _is_correct(mark: Mark | None) -> bool | None:
    return None if mark is None or mark.score is None else mark.score >= CORRECT_FROM
