"""One pass over results, keeping for each variable only what its summary needs."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from wordsight.evaluation.metrics.answers import with_digits
from wordsight.files.tables.rows import folded
from wordsight.records import Result
from wordsight.review.rows import ReviewedAnswer

NO_ANSWER = "(no answer)"  # the image does not hold what was asked for


@dataclass(frozen=True, slots=True)
class Coded:
    """A row that both the model and a person have answered."""

    chances: Mapping[str, float]  # the model's, by label
    cells: Mapping[str, str]  # what the columns that may hold codes say
    review: str | None
    audit: bool


@dataclass
class Answers:
    """One variable. The lists have an entry for each row that the model answered."""

    spellings: dict[str, str] = field(default_factory=dict)  # by the form that is compared
    offered: set[str] = field(default_factory=set)  # empty for an open question
    counts: Counter[str] = field(default_factory=Counter)  # a reviewer's answers take precedence
    total_chances: dict[str, float] = field(default_factory=dict)
    guesses: list[str] = field(default_factory=list)
    confidences: list[float] = field(default_factory=list)
    doubtful: list[bool] = field(default_factory=list)
    coded: dict[int, Coded] = field(default_factory=dict)  # by place in the lists
    reviewed: int = 0
    failed: int = 0
    is_exported: bool = False  # some of the model's answers have been replaced
    _choices: tuple[str, ...] = ()  # the latest that were offered

    def add(self, answer: ReviewedAnswer, cells: Mapping[str, str]) -> None:
        part = answer.model
        if part.trace.choices not in ((), self._choices):
            self._choices = part.trace.choices
            self.offered.update(map(self.label, self._choices))
        guess = self.label(part.answer or NO_ANSWER) if part.status == "ok" else None
        review = None if answer.reviewer is None else self.label(answer.reviewer or NO_ANSWER)
        was_reviewed = part.confidence is None and part.columns.get("reviewed") in ("yes", "partly")
        self.is_exported |= was_reviewed or part.columns.get("learned") is True
        self.reviewed += bool(review) or was_reviewed
        if final := review or (answer.learned and self.label(answer.learned.text)) or guess:
            self.counts[final] += 1
        else:
            self.failed += 1
        if guess is None:
            return
        chances = self._chances(part, guess)
        for label, chance in chances.items():
            self.total_chances[label] = self.total_chances.get(label, 0.0) + chance
        if cells or review:
            self.coded[len(self.guesses)] = Coded(chances, cells, review, answer.audited)
        self.guesses.append(guess)
        self.confidences.append(part.confidence or 0.0)
        self.doubtful.append(part.needs_review)

    def label(self, written: str) -> str:
        """Spelt as it first was, so that "Cat" in a table meets "cat" in --labels."""
        key = folded(written) if self._choices else _open_form(written)
        return self.spellings.setdefault(key, written)

    def _chances(self, part: Result, guess: str) -> dict[str, float]:
        """Probabilities tell more than the answer alone, so they give narrower intervals."""
        if part.trace.choices:
            known = {self.label(each.text): each.confidence or 0.0 for each in part.candidates}
            if known.get(guess, 0.0) >= max(known.values(), default=0.0) > 0:
                return known
        return {guess: 1.0}


def _open_form(answer: str) -> str:
    """As `eval table` compares open answers. A spreadsheet also holds 69.20 as 69.2."""
    if re.fullmatch(r"-?\d+(\.\d+)?", answer):
        return answer.rstrip("0").rstrip(".") if "." in answer else answer
    return with_digits(folded(answer).removesuffix("t00:00:00")) or folded(answer)
