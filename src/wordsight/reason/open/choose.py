"""The default for open questions: ask an LLM only where it can change the answer."""

import math
from collections.abc import Sequence

from wordsight.cases import Case, live
from wordsight.observe.words import note_given_words
from wordsight.reason.answers import ask_until_answered, is_perceptual
from wordsight.reason.open.llm_scores import weigh
from wordsight.reason.open.matcher import score_by_matcher
from wordsight.reason.open.propose import score_by_sight
from wordsight.reason.ranking import (
    LLM,
    MATCHER,
    VISION,
    belief,
    opinion_of,
    rank,
    rank_by,
    scorers_of,
)
from wordsight.reason.steps import Context
from wordsight.records import Candidate, Opinion

SECOND_LLM, BREVITY = "second_llm", "brevity"
# Weights of the log-probabilities, from a softmax regression on the question benchmarks, then
# scaled so that confidence is near the score that an answer will get.
WEIGHTS = {VISION: 0.48, LLM: 0.25}
HIGH_EFFORT_WEIGHTS = {VISION: 0.34, LLM: 0.07, SECOND_LLM: 0.29, MATCHER: 0.14, BREVITY: 0.43}
SURE_ENOUGH = 0.55  # past this probability, no LLM bettered the vision model's answers
SECOND_LLM_ANSWERS = 3


def settle_by_sight(cases: Sequence[Case], context: Context) -> None:
    """Take the vision model's answer where the LLM is not to be asked."""
    for case in cases:
        if case.proposals and (reason := _reason_to_skip(case, context)):
            case.candidates = rank_by(case, VISION)
            if case.candidates:  # unless all are struck
                case.opinions += [opinion_of(case, VISION, 1.0), Opinion(LLM, skipped=reason)]
                note_given_words(case)


def ask_llm(cases: Sequence[Case], context: Context) -> None:
    """With only a caption to go by, its own answers gain nothing, so it just scores."""

    def ask(waiting: Sequence[Case], own_answers: int) -> list[Case]:
        weigh(waiting, context.models.llm, LLM, own_answers)
        return [case for case in waiting if not case.proposals]

    seen = [case for case in cases if case.proposals and not _needs_llm(case, context)]
    ask(seen, own_answers=0)
    ask_until_answered([case for case in cases if case not in seen], ask)


def ask_everyone(cases: Sequence[Case], context: Context) -> None:
    """At high effort a second LLM adds its answers; then each model scores those it has not yet."""
    if context.settings.effort != "high":
        return
    models = context.models
    weigh(cases, models.second_llm, SECOND_LLM, SECOND_LLM_ANSWERS)
    score_by_sight(live(cases), models)
    weigh(cases, models.llm, LLM, own_answers=0)
    seen = [case for case in live(cases) if VISION in scorers_of(case) and len(case.proposals) > 1]
    score_by_matcher(seen, models)
    for proposal in (each for case in seen for each in case.proposals):
        proposal.scores[BREVITY] = -len(proposal.text.split())


def choose_answer(cases: Sequence[Case], context: Context) -> None:
    for case in cases:
        case.candidates = ranked_answers(case)
        case.opinions += [opinion_of(case, *each) for each in _weights(case).items()]


def ranked_answers(case: Case) -> list[Candidate]:
    weights = _weights(case)
    if len(case.proposals) == 1:  # with no rival, as sure as any model found it likely
        return rank(case, {}, total=max(belief(case, scorer) for scorer in weights))
    if len(weights) < 2:
        return rank_by(case, min(weights, default=LLM))
    # Where the vision model's belief lies outside the candidates, all of them may be wrong.
    chance_of_any = math.sqrt(min(1.0, belief(case, VISION))) if VISION in weights else 1.0
    return rank(case, weights, total=chance_of_any)


def _weights(case: Case) -> dict[str, float]:
    asked = scorers_of(case)
    if len(asked) < 2:
        return dict.fromkeys(asked, 1.0)
    weights = HIGH_EFFORT_WEIGHTS if SECOND_LLM in asked else WEIGHTS
    return {scorer: weight for scorer, weight in weights.items() if scorer in asked}


def _reason_to_skip(case: Case, context: Context) -> str | None:
    """Striking an answer or editing the words never changes who is asked."""
    best = max(case.proposals, key=lambda proposal: proposal.scores[VISION])
    if context.settings.effort == "low":
        return "the effort is low"
    if _needs_llm(case, context):
        return None
    if is_perceptual(best.text):
        return "a caption seldom tells a yes from a no, a count or a colour"
    is_sure = math.exp(best.scores[VISION]) >= SURE_ENOUGH
    return "the answer was already sure" if is_sure else None


def _needs_llm(case: Case, context: Context) -> bool:
    """Whether the row or the run gives the LLM more to go by than a caption."""
    item, settings = case.item, context.settings
    more_words = settings.observers != ("caption",) or len(settings.vision_models) > 1
    own_words = item.text or item.description or item.description2
    own_prompt = context.pool or settings.template or settings.rewrites
    return bool(more_words or own_words or own_prompt or context.models.aids.guided_captions)
