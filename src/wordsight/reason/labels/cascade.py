"""The default for labels: ask the cheapest model that can settle the row.

The stages are the matcher, then the vision model, then the LLM on a caption. Each row goes only
as far as a further stage could change its answer.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from wordsight.cases import Case, unsettled
from wordsight.observe.ocr import ocr, with_prominent_text
from wordsight.reason.calibration.calibrator import Calibrator
from wordsight.reason.labels.matcher import note_phrases
from wordsight.reason.labels.none_of_these import chance_by_matcher, chances_by_vision
from wordsight.reason.labels.stages import (
    BY_LLM,
    BY_MATCHER,
    BY_VISION,
    Stage,
    is_photo,
    needs_words,
)
from wordsight.reason.labels.weights import (
    CLEAR_FIT,
    best_fit,
    leading_labels,
    names_things,
    note_opinions,
    ranked_labels,
)
from wordsight.reason.likeness import match_images
from wordsight.reason.ranking import COLLECTION, LLM, VISION, scorers_of
from wordsight.reason.steps import Context, put_into_words, task_key
from wordsight.records import Opinion

SURE_ENOUGH = 0.9
SURE_ENOUGH_FOR_LLM = 0.8
# The examples must show a stage to cut the log-loss by this share for it to be worth its time.
WORTHWHILE = 0.05


def ask_matcher(cases: Sequence[Case], context: Context) -> None:
    """With what the examples and the collection make of its vectors."""
    BY_MATCHER.ask(cases, context)
    _calibrate(unsettled(cases), BY_MATCHER, context)
    for case in unsettled(cases):
        fit = context.collections.get(task_key(case.item))
        # Its own answer has taught the collection, so an example gets no say from that.
        if fit and case.vector is not None and is_photo(case) and not case.is_example:
            case.collection, scores = fit, fit.scores(case.vector)
            for proposal in case.proposals:
                proposal.scores[COLLECTION] = scores[proposal.text]


def ask_matcher_if_taught(cases: Sequence[Case], context: Context) -> None:
    """Beside a server's vision model, the matcher is only there to learn from examples."""
    ask_matcher([case for case in cases if _calibrator(BY_MATCHER, case, context)], context)


def ask_where_needed(cases: Sequence[Case], context: Context) -> None:
    for stage, scorer in (BY_VISION, VISION), (BY_LLM, LLM):
        waiting = []
        for case in unsettled(cases):
            if reason := _reason_to_skip(stage, case, context):
                case.opinions.append(Opinion(scorer, skipped=reason))
            else:
                waiting.append(case)
        stage.ask(waiting, context)
        _calibrate(unsettled(waiting), stage, context)
        if stage is BY_VISION:
            _read_print(unsettled(waiting), context)


def _read_print(cases: Sequence[Case], context: Context) -> None:
    """A meme's or a screenshot's words are for the LLM, as a post's are."""
    settings, models = context.settings, context.models
    photos = [c for c in cases if is_photo(c) and not (c.calibration or names_things(c))]
    printed = with_prominent_text(photos, settings, models)
    put_into_words(printed, context)
    ocr(printed, settings, models)


def choose_label(cases: Sequence[Case], context: Context) -> None:
    chances = {id(c): chance_by_matcher(c, _calibrator(BY_MATCHER, c, context)) for c in cases}
    unfit = [c for c in cases if chances[id(c)] < SURE_ENOUGH and VISION in scorers_of(c)]
    for key, chance in chances_by_vision(unfit, context).items():
        chances[key] = max(chances[key], chance)
    for case in unsettled(cases):
        case.candidates = ranked_labels(case, chances[id(case)])[: context.settings.shortlist]
        note_opinions(case)
        note_phrases(case, context.settings.matcher)
        if fit := case.calibration:
            listed = [each.text for each in case.candidates]
            votes = {label: fit.votes[label] for label in listed if fit.votes}
            case.calibration = replace(fit, biases={b: fit.biases[b] for b in listed}, votes=votes)


def _reason_to_skip(stage: Stage, case: Case, context: Context) -> str | None:
    settings, asked = context.settings, scorers_of(case)
    if stage is BY_VISION and not case.pictures:
        return "there is no image"
    if asked and settings.effort == "low":
        return "the effort is low"
    if not asked or settings.effort == "high" or needs_words(case, settings) or case.has_print:
        return None
    if stage is BY_LLM and case.opinions:  # the vision model was not needed either
        return case.opinions[-1].skipped
    if stage is BY_VISION and names_things(case) and _is_well_judged(case, context):
        return "the labels name things, which the matcher tells apart better"
    is_trusted = stage is BY_LLM or case.calibration or names_things(case)
    confidence = leading_labels(case)[0].confidence or 0.0
    if is_trusted and confidence >= (SURE_ENOUGH if stage is BY_VISION else SURE_ENOUGH_FOR_LLM):
        return "the answer was already sure"
    if stage is BY_LLM and not case.item.question and VISION in asked:
        return "with no question or text, it would only repeat the vision model"
    return None if _helps_on_examples(stage, case, context) else "it did not help on the examples"


def _is_well_judged(case: Case, context: Context) -> bool:
    """On its own, a photo that no label fits clearly is worth a second look."""
    is_one_of_many = task_key(case.item) in context.collections
    if case.item.tag:
        return is_one_of_many
    return bool(is_one_of_many or case.calibration or best_fit(case) > CLEAR_FIT)


def _helps_on_examples(stage: Stage, case: Case, context: Context) -> bool:
    fits = [_calibrator(each, case, context) for each in (stage.before, stage) if each]
    losses = [each.fit.log_loss for each in fits if each and each.fit.log_loss is not None]
    return len(losses) < 2 or losses[1] < (1 - WORTHWHILE) * losses[0]


def _calibrator(stage: Stage, case: Case, context: Context) -> Calibrator | None:
    training = stage.training(case, context.settings) if context.pool else None
    examples = training.examples_for(case, context) if training else None
    return training.calibrator(examples, context) if training and examples else None


def _calibrate(cases: Sequence[Case], stage: Stage, context: Context) -> None:
    groups: dict[Calibrator, list[Case]] = defaultdict(list)
    for case in cases:
        if calibrator := _calibrator(stage, case, context):
            groups[calibrator].append(case)
            case.collection = None  # it was fitted to go with the matcher alone
    match_images([case for group in groups.values() for case in group], context.models)
    for calibrator, group in groups.items():
        calibrator.apply(unsettled(group))
