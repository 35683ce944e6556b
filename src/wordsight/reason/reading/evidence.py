"""One question on its way to a span, and what each scorer has said of the spans."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from wordsight.cases import Case
from wordsight.files.tables.values import dates_in, numbers_in
from wordsight.reason.answers import meaning
from wordsight.reason.probabilities import log_sum, softmax
from wordsight.reason.ranking import LLM, VISION
from wordsight.reason.reading import questions
from wordsight.reason.reading.clues import Clues
from wordsight.reason.reading.spans import Page, Span
from wordsight.records import NOT_THERE, AnswerType, DateOrder

LAYOUT, PRESENCE, ABSENCE = "layout", "presence", "absence"
# By task and scorers, then by clue. `benchmarks/reading.py --fit` writes it.
WEIGHTS_FILE = Path(__file__).with_name("weights.json")


@dataclass(eq=False)
class Reading:
    """Spans and clues go by the answer that they give."""

    case: Case
    page: Page
    kind: AnswerType  # of the spans that could answer it
    order: DateOrder | None
    scorers: tuple[str, ...]  # the models that are to be asked
    spans: dict[str, Span] = field(default_factory=dict)  # the likeliest first
    clues: dict[str, Clues] = field(default_factory=dict)
    shortlist: list[str] = field(default_factory=list)
    unanswerable: float = 0.0  # the LLM's log-odds of saying so
    doubt: float = 0.0  # the vision model's log-odds that what is asked about is not in the image
    sureness: float = 0.0  # of the vision model, in its own best guess

    @property
    def is_too_fine(self) -> bool:
        """On a long page the vision model can make out headings, but no figures."""
        return self.page.is_long and self.kind != "text"

    def scores(self) -> dict[str, dict[str, float]]:
        """By answer, then by scorer. An answer's scores add up to its log-probability."""
        if not self.shortlist:
            return {NOT_THERE: {PRESENCE: 0.0}}
        scores = {answer: self._span_scores(answer) for answer in self.shortlist}
        odds = weighted(self.absence_clues(), weights()[weights_name(ABSENCE, self.scorers)])
        evenly, total = log_sum([0, odds]), log_sum(sum(each.values()) for each in scores.values())
        # The other scorers only compare spans, so to them "not there" is as good as the best.
        best = max(scores.values(), key=lambda each: sum(each.values()))
        absent = best | {PRESENCE: odds - evenly - sum(best.values())}
        return {a: own | {PRESENCE: -evenly - total} for a, own in scores.items()} | {
            NOT_THERE: absent
        }

    def absence_clues(self) -> Clues:
        """That no span is the answer: from the question, and from how good the likeliest are."""
        shares = softmax([sum(self._span_scores(answer).values()) for answer in self.shortlist])
        spans = [self.clues[answer] for answer in self.shortlist]

        def mean(*names: str) -> float:
            values = (max(clues.get(name, 0) for name in names) for clues in spans)
            return sum(share * value for share, value in zip(shares, values, strict=True))

        item, is_sparse = self.case.item, self.page.is_sparse
        is_open = not questions.must_be_printed(item)
        clues: Clues = {
            "absent": 1,
            "too_fine": self.is_too_fine,
            "typed_sparse": is_sparse and not is_open,
            "total_unnamed": questions.asks_for_total(item.question) * (1 - mean("named")),
            "pointed": questions.is_about_print(item.question) * mean("pointed"),
            "about_print": questions.is_about_print(item.question),
            "usually_printed": is_open and questions.is_usually_printed(item.question),
            "often_printed": is_open and questions.is_often_printed(item.question),
            "named": mean("row_named", "column_named", "heading_named", "extreme"),
            **{name: mean(name) for name in ("early_name", "code", "legible", "tiny")},
        }
        if VISION in self.scorers:
            clues |= {name: mean(name) for name in (VISION, f"{VISION}_score")}
            clues[f"{VISION}_doubt"] = self.doubt
        if LLM in self.scorers:  # a street's few words tell it little
            clues[f"{LLM}_sparse" if is_sparse else LLM] = self.unanswerable
        return clues

    def _span_scores(self, answer: str) -> dict[str, float]:
        """A model's clues start with its name."""
        scores = dict.fromkeys((LAYOUT, *self.scorers), 0.0)
        for name, weight in weights()[weights_name(self.kind, self.scorers)].items():
            scorer = next(filter(name.startswith, (VISION, LLM)), LAYOUT)
            scores[scorer] += weight * self.clues[answer].get(name, 0)
        return scores

    def meant_by(self, reply: str) -> Span | None:
        """The span that a model's reply stands for."""
        spans = self.spans.values()
        if self.kind == "number":
            said = [float(n) for mark in ".," for *_, n in numbers_in(reply, mark)] or [
                float(n) for *_, n in numbers_in(meaning(reply), ".")
            ]
            return next((s for n in said for s in spans if float(s.value) == n), None)
        if self.kind == "date":
            days = {day for each in dates_in(reply) for day in each.readings.values()}
            return next((s for s in spans if s.date and days & {*s.date.readings.values()}), None)
        span = self.page.nearest(reply)
        return span and self._completed(span)

    def _completed(self, span: Span) -> Span:
        """The small models cut names short. A likely line that is mostly this one is meant."""
        is_name = self.scorers and questions.asks_for_name(self.case.item.question)
        if not is_name or span.value in self.spans or self.page.is_sparse:
            return span
        lines = (self.spans[answer] for answer in self.shortlist if span.value in answer)
        return next((each for each in lines if len(each.value) < 2 * len(span.value)), span)


def weights_name(task: str, scorers: Iterable[str]) -> str:
    return " ".join(["value" if task in ("number", "date") else task, *scorers])


@cache
def weights() -> Mapping[str, Mapping[str, float]]:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))


def weighted(clues: Mapping[str, float], by: Mapping[str, float]) -> float:
    return sum(by.get(name, 0) * value for name, value in clues.items())
