"""Answer a question with a span of the image's text, or find that no span answers it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from wordsight.cases import Case, Proposal, live, unsettled
from wordsight.observe.ocr import note_rows
from wordsight.observe.views import views
from wordsight.observe.words import note_given_words
from wordsight.reason.answers import is_struck
from wordsight.reason.calibration.lesson import Lesson
from wordsight.reason.examples.by_task import plain_question
from wordsight.reason.ranking import LLM, VISION, VOTES, opinion_of, rank
from wordsight.reason.reading import questions, scoring
from wordsight.reason.reading.date_order import order_on
from wordsight.reason.reading.evidence import PRESENCE, Reading, weighted
from wordsight.reason.reading.lessons import learn, taught_clues
from wordsight.reason.reading.pages import pages_of, worth_reading
from wordsight.reason.reading.server import ask_server
from wordsight.reason.reading.typed import warn_of_order
from wordsight.reason.steps import Context, put_into_words
from wordsight.records import NOT_THERE, Candidate, Item, Opinion

_CANDIDATES = 5
_EXAMPLES_NOTED = 3
_COULD_SEE = 0.4
# The chance that the answer is not there, when no value of its type was read.
_NONE_IN_PHOTO, _NONE_ON_PAGE = 0.95, 0.4
_PAGE_LINES = 4  # with as many, the text may help the LLM with any question


def read_answers(cases: Sequence[Case], context: Context) -> None:
    """An untyped question that no span answers goes on to the other steps."""
    readings = start(worth_reading(cases, context.settings, context.models), context)
    answerable = list(filter(_could_be_a_span, readings))
    for reading in answerable:
        item = reading.case.item
        scoring.shortlist(reading, context.models, _lesson(item, context).weights_for(item))
    for role in LLM, VISION:
        _leave_to_server(role, [r for r in answerable if _server(r.case, context) == role], context)
    local = [each for each in answerable if not _server(each.case, context)]
    scoring.ask_models(local, context.models)
    for reading in local:
        if not reading.case.error:
            _choose(reading, _lesson(reading.case.item, context))
    for reading in readings:
        if reading.case.candidates:
            _settle(reading, context)
    _pass_on([each for each in readings if unsettled([each.case])], context)


def start(cases: Sequence[Case], context: Context) -> list[Reading]:
    readings = []
    for case, page in pages_of(cases, context.models).items():
        order = context.settings.date_order
        if case.item.answer_type == "date" and not order:
            order = order_on(page) or context.date_orders.get(case.item.question)
        scorers = _scorers(case, context) if page.cells else ()
        kind = questions.kind_of(case.item)
        if not (case.item.answer_type or page.spans(kind, order)):
            kind = "text"
        readings.append(Reading(case, page, kind, order, scorers))
    return readings


def _could_be_a_span(reading: Reading) -> bool:
    item = reading.case.item
    is_open = reading.page.cells and not questions.is_never_printed(item.question)
    return questions.must_be_printed(item) or bool(is_open)


def _server(case: Case, context: Context) -> str | None:
    """The role of the server's model that has the last word, if any has."""
    hosted = context.models.hosted
    if LLM in hosted and not (context.settings.effort == "low" and case.pictures):
        return LLM
    return VISION if VISION in hosted and case.pictures else None


def _scorers(case: Case, context: Context) -> tuple[str, ...]:
    if _server(case, context):
        return ()
    if not (case.pictures and context.models.vision_answers):
        return (LLM,) * (LLM not in context.models.hosted)
    return (VISION,) if context.settings.effort == "low" else (VISION, LLM)


def _lesson(item: Item, context: Context) -> Lesson:
    """From the examples of this very question."""
    if not context.pool:
        return Lesson()
    if (key := (plain_question(item), item.answer_type)) not in context.lessons:
        examples = context.pool.training_sets.open_examples(item)
        read = partial(start, context=context)
        context.lessons[key] = learn(examples, item, read, context.models)
    return context.lessons[key]


def _leave_to_server(role: str, readings: Sequence[Reading], context: Context) -> None:
    shown = {}
    for reading in readings:
        item = reading.case.item
        if not (reading.spans or role == VISION) and questions.must_be_printed(item):
            _choose(reading, Lesson())
        elif len(reading.page.cells) >= _PAGE_LINES or item.answer_type or _is_quote(item):
            usable = _lesson(item, context).usable_for(item)
            shown[reading] = usable[::-1][: context.settings.examples_shown]
    if role == LLM:
        put_into_words([each.case for each in shown if not each.case.item.answer_type], context)
    ask_server(role, {each: shown[each] for each in shown if not each.case.error}, context.models)


def _choose(reading: Reading, lesson: Lesson) -> None:
    case, taught = reading.case, lesson.weights_for(reading.case.item)
    for answer, scores in reading.scores().items():
        votes = {VOTES: weighted(taught_clues(reading, answer, scores), taught)} if taught else {}
        case.proposals.append(Proposal(answer, scores | votes))
    scorers = list(case.proposals[0].scores)
    struck = {answer for answer, span in reading.spans.items() if is_struck(case, span.printed)}
    ranked = [each for each in rank(case, dict.fromkeys(scorers, 1.0)) if each.text not in struck]
    is_typed = questions.must_be_printed(case.item)
    # A guess at print outweighs what was read only where the vision model could see that print.
    is_read = _is_quote(case.item) and reading.sureness < _COULD_SEE and len(ranked) > 1
    if is_typed or is_read or ranked[0].text != NOT_THERE:
        kept = [each for each in ranked if each.text or is_typed][:_CANDIDATES]
        case.candidates = [_as_legible(each, reading) for each in kept]
        case.opinions += _opinions(reading, scorers)
        case.neighbours = [each.record for each in lesson.usable_for(case.item)[-_EXAMPLES_NOTED:]]
    case.proposals = []


def _opinions(reading: Reading, scorers: Sequence[str]) -> list[Opinion]:
    if not reading.spans:
        reason = f"no {reading.kind} was found in the image"
        return [Opinion(scorer, skipped=reason) for scorer in (VISION, LLM)]
    of_spans = replace(reading.case, proposals=reading.case.proposals[:-1])
    return [
        Opinion(VISION, skipped="the figures are too small for it to read")
        if scorer == VISION and reading.is_too_fine
        else opinion_of(of_spans, scorer, 1.0)
        for scorer in scorers
        if scorer != PRESENCE
    ]


def _as_legible(candidate: Candidate, reading: Reading) -> Candidate:
    """The right span may have been misread, even so badly that it was not found."""
    if not reading.spans:
        return replace(
            candidate, confidence=_NONE_IN_PHOTO if reading.page.is_sparse else _NONE_ON_PAGE
        )
    span = reading.spans.get(candidate.text)
    legibility = span.legibility if span else 1.0
    return replace(candidate, confidence=(candidate.confidence or 0) * legibility)


def _settle(reading: Reading, context: Context) -> None:
    case, best = reading.case, reading.case.candidates[0]
    if not case.observations:
        note_given_words(case)
    _note_text(reading, context)
    if span := reading.spans.get(best.text):
        case.span = span.quote()
    if not case.item.answer_type:
        printed = {answer: each.printed for answer, each in reading.spans.items()}
        case.candidates = [replace(c, text=printed.get(c.text, c.text)) for c in case.candidates]
    elif span and span.date and span.date.is_ambiguous and not reading.order:
        warn_of_order(case, span.printed)
        half = best.confidence and best.confidence / 2
        other = span.date.read_as("mdy").isoformat()
        case.candidates[:1] = [Candidate(best.text, half), Candidate(other, half)]


def _pass_on(readings: Sequence[Reading], context: Context) -> None:
    for reading in readings:
        if _is_quote(reading.case.item):
            reading.case.warnings.append("The answer is a guess: it was not read in the image.")
    if context.settings.effort != "low":
        pages = [each for each in readings if len(each.page.cells) >= _PAGE_LINES]
        put_into_words([each.case for each in pages], context)
        for reading in pages:
            _note_text(reading, context)


def _is_quote(item: Item) -> bool:
    question = item.question
    return questions.is_about_print(question) and not questions.is_never_printed(question)


def _note_text(reading: Reading, context: Context) -> None:
    for view in views(live([reading.case])):
        rows = [row for row in reading.page.rows if row[0].image == view.side]
        note_rows(view, rows, context.models)
