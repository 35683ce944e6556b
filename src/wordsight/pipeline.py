"""The steps from an image to an answer, in order. Every step takes a batch."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wordsight.cases import Case, live, open_cases, unsettled
from wordsight.errors import UsageError
from wordsight.methods import method_for
from wordsight.models.loading import Models
from wordsight.observe.words import observe
from wordsight.reason.examples.pool import ExamplePool
from wordsight.reason.prompts import use_template
from wordsight.reason.steps import Context
from wordsight.records import Item, Result, SeenImage, Trace
from wordsight.settings import Settings


def answer(
    items: Sequence[Item], settings: Settings, models: Models, pool: ExamplePool | None
) -> list[Result]:
    method, context = method_for(settings, models), Context(settings, models, pool)
    cases = open_cases(items, look=settings.parts.looks)
    for case in live(cases):
        case.error = _missing_input(case, method.name, settings)
    use_template(cases, settings)
    open_questions = [case for case in cases if not case.item.choices]
    closed_questions = [case for case in cases if case.item.choices]
    for steps, group in (method.open, open_questions), (method.closed, closed_questions):
        for step in steps.observe, steps.pick_examples, steps.rewrite, steps.propose, steps.choose:
            if waiting := unsettled(group):
                step(waiting, context)
    return [_answered(case, method.name, settings, models) for case in cases]


def describe(items: Sequence[Item], settings: Settings, models: Models) -> list[Result]:
    if "guided" in settings.observers:
        raise UsageError("guided captions need a question: use them with ask, not describe")
    cases = open_cases(items, look=True)
    observe(live(cases), settings, models)
    return [_described(case, settings) for case in cases]


def _missing_input(case: Case, method: str, settings: Settings) -> str | None:
    item = case.item
    if not (item.question.strip() or item.choices):
        return "the row has no question"
    if settings.parts.needs_image and not case.pictures:
        return f"the method {method} needs an image, with no description in its place"
    if settings.parts.words and not (case.pictures or item.description is not None or item.text):
        return "the row has no image, description or text"
    return None


def _answered(case: Case, method: str, settings: Settings, models: Models) -> Result:
    if not (case.error or case.candidates):
        is_struck = case.proposals and case.item.struck
        case.error = "every candidate was struck" if is_struck else "no usable answer"
    result = _result(case, method, models.names())
    if case.error:
        return result
    best = case.candidates[0]
    # Two identical options share their probability, and the answer has both shares.
    shares = [c.confidence for c in case.candidates if c.text == best.text]
    confidence = None if best.confidence is None else min(1.0, best.confidence * len(shares))
    doubtful = (confidence or 0.0) < settings.min_confidence
    return replace(
        result,
        answer=best.text,
        confidence=confidence,
        candidates=tuple(case.candidates),
        needs_review=doubtful or result.needs_review,
    )


def _described(case: Case, settings: Settings) -> Result:
    if not (case.error or case.observations):
        case.error = "the row has no image"
    result = _result(case, "describe", {"vision": settings.vision})
    return replace(result, task="describe", description=None if case.error else case.words()[0])


def _result(case: Case, method: str, names: dict[str, str]) -> Result:
    item = case.item
    images = tuple(
        SeenImage(str(p.source.absolute()) if isinstance(p.source, Path) else None, p.sha256)
        for p in case.pictures.values()
    )
    trace = Trace(
        method=method,
        models={role: name for role, name in names.items() if role != "vision" or images},
        images=images,
        text=item.text,
        choices=item.choices,
        observations=tuple(case.observations),
        examples=tuple(example.record for example in case.examples),
        rewrites=tuple(case.rewrites),
        calls=tuple(case.calls),
        cuts=tuple(dict.fromkeys(case.cuts)),
        calibration=case.calibration,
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
