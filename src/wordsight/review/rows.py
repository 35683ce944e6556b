"""A row with the reviewer's answers in place of the models'."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from wordsight.files.results import with_columns
from wordsight.records import Candidate, Result
from wordsight.runs.variables import as_tags, gathered
from wordsight.settings import Settings

DOUBTFUL_BELOW: float = Settings.model_fields["min_confidence"].default


@dataclass(frozen=True, slots=True)
class ReviewedAnswer:
    variable: str
    model: Result  # as the run gave it, with the row's columns
    reviewer: str | None  # empty where the image holds no answer
    relearned: tuple[Candidate, ...]  # best first; from the reviewer's answers to other rows
    audited: bool  # in the finished part of the random sample

    @property
    def learned(self) -> Candidate | None:
        return self.relearned[0] if self.relearned else None

    @property
    def answer(self) -> str | None:
        return self.result.answer

    @property
    def result(self) -> Result:
        if self.reviewer is not None:
            return replace(
                self.model,
                answer=self.reviewer or None,
                confidence=None,
                needs_review=False,
                status="ok",
                error=None,
            )
        if best := self.learned:
            return replace(
                self.model,
                answer=best.text,
                confidence=best.confidence,
                candidates=self.relearned,
                needs_review=is_doubtful(best.confidence, self.model.warnings),
            )
        return self.model


@dataclass(frozen=True, slots=True)
class ReviewedRow:
    result: Result  # its column `reviewed` says whether a person saw to it: yes, partly or no
    answers: tuple[ReviewedAnswer, ...]


def is_doubtful(confidence: float | None, warnings: Sequence[str]) -> bool:
    return bool(warnings) or (confidence or 0.0) < DOUBTFUL_BELOW


def reviewed_row(
    row: Result, answers: tuple[ReviewedAnswer, ...], has_tags: bool, has_learned: bool
) -> ReviewedRow:
    given = [each.reviewer is not None for each in answers]
    learned = any(each.learned for each in answers)
    if not row.trace.variables:
        row = answers[0].result
    elif any(given) or learned:
        whole = gathered({each.variable: each.result for each in answers})
        trace = replace(row.trace, variables=whole.trace.variables)
        whole = replace(whole, id=row.id, image=row.image, trace=trace, columns=row.columns)
        row = as_tags(whole, row.question) if has_tags else whole
    reviewed = "yes" if all(given) else "partly" if any(given) else "no"
    added = {"learned": learned} if has_learned else {}
    return ReviewedRow(with_columns(row, reviewed=reviewed, **added), answers)
