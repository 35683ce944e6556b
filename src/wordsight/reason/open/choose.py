"""Rank the candidates for an open question by what every local model thinks of them."""

import math
from collections.abc import Sequence

from wordsight.cases import Case, live
from wordsight.reason.answers import ask_until_answered, is_perceptual
from wordsight.reason.open.llm_scores import weigh
from wordsight.reason.open.propose import score_by_sight
from wordsight.reason.ranking import LLM, VISION, belief, rank, rank_by, scorers_of
from wordsight.reason.steps import Context
from wordsight.records import Candidate, Opinion
from wordsight.settings import Settings

SECOND_LLM = "second_llm"
# Weights of the log-probabilities, from a softmax regression on the `fit` half of the question
# benchmarks, then scaled there so that confidence is near the score that an answer will get.
WEIGHTS = {VISION: 0.48, LLM: 0.25}
PERCEPTUAL_WEIGHTS = {VISION: 0.9, LLM: 0.1}
SECOND_OPINION_WEIGHTS = {VISION: 0.38, LLM: 0.1, SECOND_LLM: 0.35}
# At high effort, only answers less sure than this pay for the second LLM.
SURE_ENOUGH = 0.7
SECOND_LLM_ANSWERS = 3


def settle_by_sight(cases: Sequence[Case], context: Context) -> None:
    """Take the vision model's answer where the LLM is not to be asked."""
    for case in cases:
        if case.proposals and context.settings.effort == "low":
            case.candidates = rank_by(case, VISION)
            case.opinions.append(Opinion(LLM, skipped="the effort is low"))


def ask_llm(cases: Sequence[Case], context: Context) -> None:
    """The LLM scores the candidates, and adds an answer of its own."""

    def ask(waiting: Sequence[Case], own_answers: int) -> list[Case]:
        weigh(waiting, context.models.llm, LLM, own_answers)
        return [case for case in waiting if not case.proposals]

    ask_until_answered(cases, ask)


def ask_second_llm(cases: Sequence[Case], context: Context) -> None:
    """The second LLM adds its answers; then each model scores those that it has not yet."""
    settings, models = context.settings, context.models
    if settings.effort == "high" and (cases := [c for c in cases if _is_doubtful(c, settings)]):
        weigh(cases, models.second_llm, SECOND_LLM, SECOND_LLM_ANSWERS)
        score_by_sight(live(cases), models)
        weigh(cases, models.llm, LLM, own_answers=0)


def choose_answer(cases: Sequence[Case], context: Context) -> None:
    for case in cases:
        case.candidates = ranked_answers(case, context.settings)


def ranked_answers(case: Case, settings: Settings) -> list[Candidate]:
    scorers = scorers_of(case)
    if len(case.proposals) == 1:  # with no rival, as sure as any model found it likely
        return rank(case, {}, total=max(belief(case, scorer) for scorer in scorers))
    if len(scorers) < 2:
        return rank_by(case, min(scorers, default=LLM))
    # Where the vision model's belief lies outside the candidates, all of them may be wrong.
    chance_of_any = math.sqrt(min(1.0, belief(case, VISION))) if VISION in scorers else 1.0
    usual = PERCEPTUAL_WEIGHTS if _sight_leads(case, settings) else WEIGHTS
    weights = SECOND_OPINION_WEIGHTS if SECOND_LLM in scorers else usual
    return rank(case, weights, total=chance_of_any)


def _sight_leads(case: Case, settings: Settings) -> bool:
    """A caption seldom tells a yes from a no, a count or a colour. Further words may."""
    first = case.proposals[0]
    more_words = case.item.text or len(settings.observers) > 1 or len(settings.vision_models) > 1
    return VISION in first.scores and is_perceptual(first.text) and not more_words


def _is_doubtful(case: Case, settings: Settings) -> bool:
    best = ranked_answers(case, settings)[:1]
    is_unsure = not best or (best[0].confidence or 0) < SURE_ENOUGH
    return is_unsure and not (best and _sight_leads(case, settings))
