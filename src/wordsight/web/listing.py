"""A results file as a page lists it: the least confident rows first, with the run's scores."""

import heapq
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from markupsafe import Markup

from wordsight.errors import UsageError
from wordsight.evaluation.grading import CORRECT_FROM
from wordsight.evaluation.metrics.marks import Mark
from wordsight.evaluation.saved import read_run
from wordsight.files.results import one_per_question, read_results
from wordsight.records import Result
from wordsight.render.html import Mode, card
from wordsight.render.thumbnails import Figure
from wordsight.web.scores import Scores, scores_of

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Entry:
    number: int  # the row's place in the file, from 1; ids may repeat
    result: Result
    mark: Mark | None = None

    @property
    def correct(self) -> bool | None:
        score = self.mark.score if self.mark else None
        return None if score is None else score >= CORRECT_FROM

    def card(self, figures: Sequence[Figure], mode: Mode) -> Markup:
        right_answer = self.mark.right_answer if self.mark else None
        return card(self.result, figures, mode, right_answer, self.correct)

    def facts(self) -> dict[str, Any]:
        """What the page filters and searches by."""
        result, trace = self.result, self.result.trace
        truth = self.mark.right_answer if self.mark else None
        texts = [result.id, result.image, result.question, trace.text, result.answer, truth]
        texts += [result.error, *(observation.text for observation in trace.observations)]
        return {
            "number": self.number,
            "answer": result.answer,
            "confidence": result.confidence,
            "failed": result.status == "error",
            "flagged": result.needs_review,
            "correct": self.correct,
            "truth": truth,
            "given": self.mark.prediction if self.mark else None,
            "text": " ".join(filter(None, texts)),
        }


@dataclass(frozen=True)
class Listing:
    name: str
    entries: dict[int, Entry]  # by number, least confident first
    total: int
    errors: int
    made_with: list[str]
    scores: Scores | None


def read_listing(path: Path, max_rows: int) -> Listing:
    """Only the listed rows are held in memory. The scores count every row."""
    counts: Counter[str] = Counter()
    made_with: dict[str, None] = {}

    def entries() -> Iterator[Entry]:
        for number, result in enumerate(one_per_question(read_results(path)), 1):
            counts.update((result.status, result.task))
            counts["with columns"] += bool(result.columns)  # right answers are among them
            made_with.update(dict.fromkeys((result.trace.method, *result.trace.models.values())))
            yield Entry(number, result)

    listed = heapq.nsmallest(max_rows, entries(), key=_certainty)
    if not listed:
        raise UsageError(f"{path} has no results")
    scores, total = None, counts["ok"] + counts["error"]
    if counts["with columns"] and not counts["describe"]:
        try:
            run = read_run(path, path.name)
        except UsageError as error:
            log.warning("No scores are shown: %s.", error)
        else:
            if len(run.marks) == total:  # not so where a row holds several questions
                scores = scores_of(run)
                listed = [replace(entry, mark=run.marks[entry.number - 1]) for entry in listed]
    return Listing(
        name=path.name,
        entries={entry.number: entry for entry in listed},
        total=total,
        errors=counts["error"],
        made_with=list(filter(None, made_with)),
        scores=scores,
    )


def _certainty(entry: Entry) -> tuple[bool, float]:
    return entry.result.status == "ok", entry.result.confidence or 0.0
