"""One question on its way to a span, and what each scorer has said of the spans."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from wordsight.cases import Case
from wordsight.files.tables.values import dates_in, numbers_in
from wordsight.reason.answers import meaning
from wordsight.reason.ranking import LLM, VISION
from wordsight.reason.reading.clues import Clues
from wordsight.reason.reading.spans import Page, Span
from wordsight.records import NOT_THERE, AnswerType, DateOrder

LAYOUT = "layout"
# By set of scorers, then by clue. `benchmarks/reading.py --fit` writes it.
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

    @property
    def weights_name(self) -> str:
        return weights_name(self.kind, self.scorers)

    @property
    def answers(self) -> list[str]:
        return [*self.shortlist, NOT_THERE]

    def scores(self, answer: str) -> dict[str, float]:
        """By scorer. A model's clues start with its name."""
        scores = dict.fromkeys((LAYOUT, *self.scorers), 0.0)
        for name, weight in weights()[self.weights_name].items():
            scorer = next(filter(name.startswith, (VISION, LLM)), LAYOUT)
            scores[scorer] += weight * self.clues[answer].get(name, 0)
        return scores

    def meant_by(self, reply: str) -> Span | None:
        """The span that a model's reply, or an example's answer, stands for."""
        spans = self.spans.values()
        if self.kind == "number":
            said = [float(n) for mark in ".," for *_, n in numbers_in(reply, mark)] or [
                float(n) for *_, n in numbers_in(meaning(reply), ".")
            ]
            return next((s for n in said for s in spans if float(s.value) == n), None)
        if self.kind == "date":
            days = {day for each in dates_in(reply) for day in each.readings.values()}
            return next((s for s in spans if s.date and days & {*s.date.readings.values()}), None)
        return self.page.nearest(reply)


def weights_name(kind: AnswerType, scorers: Iterable[str]) -> str:
    return " ".join(["text" if kind == "text" else "value", *scorers])


@cache
def weights() -> Mapping[str, Mapping[str, float]]:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))


def weighted(clues: Mapping[str, float], by: Mapping[str, float]) -> float:
    return sum(by.get(name, 0) * value for name, value in clues.items())
