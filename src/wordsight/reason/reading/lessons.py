"""Learn from examples of a question which spans answer it: by their captions, words and shapes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from wordsight.activity import working
from wordsight.cases import Case, live, open_cases
from wordsight.models.loading import Models
from wordsight.observe.layout import text_of
from wordsight.reason.calibration.conditional_logit import Choice
from wordsight.reason.calibration.lesson import TRUST, Lesson, Shown
from wordsight.reason.examples.leakage import marks
from wordsight.reason.reading import scoring
from wordsight.reason.reading.clues import Clues
from wordsight.reason.reading.evidence import PRESENCE, Reading
from wordsight.reason.reading.spans import Span
from wordsight.records import NOT_THERE, Example, Item, UsedExample

MOST_EXAMPLES = 64  # each costs as much as a row


def learn(
    examples: Sequence[Example],
    asked: Item,
    start: Callable[[Sequence[Case]], list[Reading]],
    models: Models,
) -> Lesson:
    """`start` reads the examples' pages as it does the rows'. The latest examples are used."""
    examples = examples[-MOST_EXAMPLES:]
    items = [
        replace(e.item, question=asked.question, answer_type=asked.answer_type) for e in examples
    ]
    answers = dict(zip(open_cases(items, look=True), examples, strict=True))
    right: dict[Reading, str] = {}
    with working("reading the examples"):
        for reading in start(live(answers)):
            scoring.shortlist(reading, models, {})
            answer = answers[reading.case].answer
            if span := _span_of(answer, reading):
                scoring.add(reading, span, models)
            if span or (answer == NOT_THERE and reading.spans):
                right[reading] = span.value if span else NOT_THERE
        scoring.ask_models(list(right), models)
    return Lesson([_shown(r, right[r], answers[r.case]) for r in right if not r.case.error])


def _span_of(answer: str, reading: Reading) -> Span | None:
    """Unlike a model's reply, an example's words are taken as they stand."""
    return reading.page.nearest(answer) if reading.kind == "text" else reading.meant_by(answer)


def taught_clues(reading: Reading, answer: str, scores: Mapping[str, float]) -> Clues:
    span = reading.spans.get(answer)
    trust = {TRUST + name: score for name, score in scores.items() if name != PRESENCE}
    return trust | (scoring.wording(span, reading.page) if span else {"absent": 1})


def _shown(reading: Reading, right: str, example: Example) -> Shown:
    item, page, answers = reading.case.item, reading.page, reading.scores()
    choice = Choice(
        [taught_clues(reading, *each) for each in answers.items()],
        [answer == right for answer in answers],
        [sum(scores.values()) for scores in answers.values()],
    )
    line = text_of([page.rows[page.row_of[reading.spans[right].cell]]], "") if right else ""
    record = UsedExample(item.id, item.question, example.answer, shown=False)
    return Shown(record, marks(item, blind=False), line, choice)
