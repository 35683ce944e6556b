"""The steps from an image to an answer, in order. Every step takes a batch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wordsight.cases import Case, live, note_sightings, open_cases, unsettled
from wordsight.errors import UsageError
from wordsight.files.results import flagged
from wordsight.methods import method_for
from wordsight.models.loading import Models
from wordsight.models.own import ROLES
from wordsight.observe.ocr import ocr, with_prominent_text
from wordsight.observe.words import observe
from wordsight.reason.language import warn_of_language
from wordsight.reason.likeness import match_images
from wordsight.reason.prompts import use_template, warn_of_unread_text
from wordsight.reason.reading.date_order import survey_dates
from wordsight.reason.reading.typed import conform
from wordsight.reason.steps import Context
from wordsight.records import Item, Result, SeenImage, Trace
from wordsight.settings import Settings


def answer(items: Sequence[Item], context: Context) -> list[Result]:
    method, cases = method_for(context), _opened(items, context.settings)
    open_questions = [case for case in cases if not case.item.choices]
    closed_questions = [case for case in cases if case.item.choices]
    for steps, group in (method.open, open_questions), (method.closed, closed_questions):
        for step in steps.observe, steps.pick_examples, steps.rewrite, steps.propose, steps.choose:
            if waiting := unsettled(group):
                step(waiting, context)
    conform(open_questions, context.settings.date_order)
    note_sightings(cases)
    warn_of_language(cases)
    warn_of_unread_text(cases, context.settings.llm)
    return [_answered(case, context.settings) for case in cases]


def surveys(item: Item, context: Context) -> bool:
    """Whether the answer to such an item depends on the other rows."""
    if item.answer_type == "date":
        return context.settings.parts.reads_text and not context.settings.date_order
    return bool(item.choices and method_for(context).survey)


def preview(items: Sequence[Item], context: Context) -> None:
    """Do, and cache, the part of `survey` that need not wait for the rest of the sample."""
    closed = [item for item in items if item.choices and surveys(item, context)]
    match_images(_opened(closed, context.settings), context.models)


def survey(items: Sequence[Item], context: Context) -> None:
    """Learn from a sample of a run's rows, before any is answered."""
    cases = live(_opened([item for item in items if surveys(item, context)], context.settings))
    survey_dates([case for case in cases if not case.item.choices], context)
    if step := method_for(context).survey:
        step([case for case in cases if case.item.choices], context)


def describe(
    items: Sequence[Item], settings: Settings, models: Models, reads_text: bool = True
) -> list[Result]:
    if "guided" in settings.observers:
        raise UsageError("guided captions need a question: use them with ask, not describe")
    cases = open_cases(items, look=True)
    observe(live(cases), settings, models)
    if reads_text:
        ocr(with_prominent_text(cases, settings, models), settings, models)
    note_sightings(cases)
    return [_described(case, settings) for case in cases]


def _opened(items: Sequence[Item], settings: Settings) -> list[Case]:
    cases = open_cases(items, look=settings.parts.looks)
    for case in live(cases):
        case.error = _missing_input(case, settings)
    use_template(cases, settings)
    return cases


def _missing_input(case: Case, settings: Settings) -> str | None:
    item = case.item
    if not (item.question.strip() or item.choices):
        return "the row has no question"
    if settings.parts.needs_image and not case.pictures:
        return f"the method {settings.method} needs an image, with no description in its place"
    if settings.parts.words and not (case.pictures or item.description is not None or item.text):
        return "the row has no image, description or text"
    return None


def _answered(case: Case, settings: Settings) -> Result:
    if not (case.error or case.candidates):
        is_struck = case.proposals and case.item.struck
        case.error = "every candidate was struck" if is_struck else "no usable answer"
    result = _result(case, settings.method, settings)
    if case.error:
        return result
    best = case.candidates[0]
    # Two identical options share their probability, and the answer has both shares.
    shares = [c.confidence for c in case.candidates if c.text == best.text]
    confidence = None if best.confidence is None else min(1.0, best.confidence * len(shares))
    answered = replace(
        result, answer=best.text or None, confidence=confidence, candidates=tuple(case.candidates)
    )
    return flagged(answered, settings.min_confidence)


def _described(case: Case, settings: Settings) -> Result:
    if not (case.error or case.observations):
        case.error = "the row has no image"
    result = _result(case, "describe", settings)
    return replace(result, task="describe", description=None if case.error else case.words()[0])


def _result(case: Case, method: str, settings: Settings) -> Result:
    item = case.item
    images = tuple(
        SeenImage(str(p.source.absolute()) if isinstance(p.source, Path) else None, p.sha256)
        for p in case.pictures.values()
    )
    trace = Trace(
        method=method,
        models=_models_used(case, settings),
        images=images,
        text=item.text,
        choices=item.choices,
        observations=tuple(case.observations),
        examples=tuple([example.record for example in case.examples] or case.neighbours),
        opinions=tuple(case.opinions),
        rewrites=tuple(case.rewrites),
        calls=tuple(case.calls),
        cuts=tuple(dict.fromkeys(case.cuts)),
        calibration=case.calibration,
        answer_type=item.answer_type,
        span=case.span,
    )
    return Result(
        id=item.id,
        image=item.image_name,
        status="error" if case.error else "ok",
        question=item.question,
        needs_review=bool(case.error or case.warnings),
        warnings=tuple(dict.fromkeys(case.warnings)),
        error=case.error,
        trace=trace,
        columns=item.columns,
    )


def _models_used(case: Case, settings: Settings) -> dict[str, str]:
    called = {call.model for call in case.calls}
    roles = {role for role in ("llm", "second_llm") if getattr(settings, role) in called}
    roles |= {"vision"} if called & {settings.vision, *settings.vision_models} else set()
    return {role: getattr(settings, role) for role in ROLES if role in roles | case.roles}
