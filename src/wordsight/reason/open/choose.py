"""Rank the candidates for an open question by what every model thinks of them."""

import math
from collections.abc import Sequence
from functools import partial

from wordsight.cases import Case, Proposal, consult_each, live
from wordsight.models.loading import Models
from wordsight.models.protocols import LanguageModel, Request
from wordsight.reason.answers import ask_until_answered, is_perceptual, is_struck, meaning, pooled
from wordsight.reason.open.llm_scores import weigh
from wordsight.reason.open.propose import score_by_sight
from wordsight.reason.probabilities import best_first, probability, softmax
from wordsight.reason.prompts import ANSWER_TOKENS, llm_prompt
from wordsight.records import Candidate
from wordsight.settings import Settings

# Weights of the log-probabilities, from a softmax regression on the `fit` half of the question
# benchmarks, then scaled there so that confidence is near the score that an answer will get.
WEIGHTS = {"vision": 0.48, "llm": 0.25}
PERCEPTUAL_WEIGHTS = {"vision": 0.9, "llm": 0.1}
SECOND_OPINION_WEIGHTS = {"vision": 0.38, "llm": 0.1, "second_llm": 0.35}
# At high effort, only answers less sure than this pay for the second LLM.
SURE_ENOUGH = 0.7
SECOND_LLM_ANSWERS = 3


def choose(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    if cases and settings.parts.llm_answers and models.llm.hosted:
        _let_llm_decide(cases, models.llm)
    elif cases and settings.parts.llm_answers:
        ask_until_answered(cases, partial(_first_opinion, models.llm))
        if settings.effort == "high":
            _second_opinion([case for case in live(cases) if _is_doubtful(case)], models)
    for case in live(cases):
        case.candidates = case.candidates or _ranked(case)
        if not case.candidates:
            struck = case.proposals and case.item.struck
            case.error = "every candidate was struck" if struck else "no usable answer"


def _first_opinion(llm: LanguageModel, cases: Sequence[Case], own_answers: int) -> list[Case]:
    """Returns the cases that still have no candidate."""
    weigh(cases, llm, "llm", own_answers)
    return [case for case in cases if not case.proposals]


def _second_opinion(cases: Sequence[Case], models: Models) -> None:
    """The second LLM adds its answers; then each model scores those that it has not yet."""
    if cases:
        weigh(cases, models.second_llm, "second_llm", SECOND_LLM_ANSWERS)
        score_by_sight(live(cases), models)
        weigh(cases, models.llm, "llm", own_answers=0)


def _let_llm_decide(cases: Sequence[Case], llm: LanguageModel) -> None:
    """A large model reads the candidates, in one request, and is free to overrule them."""

    def requests(case: Case) -> list[Request]:
        prompt = llm_prompt(case, llm, candidates=_ranked(case))
        return [Request(prompt, replies=1, max_tokens=ANSWER_TOKENS)]

    for case, _, completion in consult_each(llm, cases, requests):
        answers = pooled(completion.replies)
        if not answers:
            case.error = f"the reply {completion.replies[0].text!r} holds no answer"
        elif not is_struck(case, answers[0].text):
            text, sure = answers[0].text, probability(answers[0])
            others = [c for c in _ranked(case) if meaning(c.text) != meaning(text)]
            case.candidates = [Candidate(text, sure), *(_runner_up(c, sure) for c in others)]


def _runner_up(candidate: Candidate, winner: float | None) -> Candidate:
    if winner is None or candidate.confidence is None:
        return Candidate(candidate.text, None)
    return Candidate(candidate.text, min(winner, (1 - winner) * candidate.confidence))


def _ranked(case: Case) -> list[Candidate]:
    proposals = [p for p in case.proposals if not is_struck(case, p.text)]
    if not proposals:
        return []
    if len(case.proposals) == 1 or all(p.scores.keys() == {"llm"} for p in case.proposals):
        # With no rival or no second witness, an answer is as sure as it was found likely.
        return best_first(proposals, [math.exp(max(p.scores.values())) for p in proposals])
    return best_first(proposals, softmax(_scores(proposals, case)), _chance_of_any(case))


def _chance_of_any(case: Case) -> float:
    """Where the vision model's belief lies outside the candidates, all of them may be wrong."""
    seen = [math.exp(p.scores["vision"]) for p in case.proposals if "vision" in p.scores]
    return math.sqrt(min(1.0, sum(seen))) if seen else 1.0


def _scores(proposals: Sequence[Proposal], case: Case) -> list[float]:
    totals = [0.0] * len(proposals)
    for witness, weight in _weights(case).items():
        if given := [p.scores[witness] for p in case.proposals if witness in p.scores]:
            # An answer that a model did not think of is half as likely as its least likely one.
            floor = min(given) - math.log(2)
            for n, proposal in enumerate(proposals):
                totals[n] += weight * proposal.scores.get(witness, floor)
    return totals


def _weights(case: Case) -> dict[str, float]:
    if any("second_llm" in proposal.scores for proposal in case.proposals):
        return SECOND_OPINION_WEIGHTS
    return PERCEPTUAL_WEIGHTS if _sight_leads(case) else WEIGHTS


def _sight_leads(case: Case) -> bool:
    """A caption seldom tells a yes from a no, a count or a colour. A user's own words may."""
    first, item = case.proposals[0], case.item
    more_words = item.text or item.edited_description or len(case.observations) > len(case.pictures)
    return "vision" in first.scores and is_perceptual(first.text) and not more_words


def _is_doubtful(case: Case) -> bool:
    best = _ranked(case)[:1]
    return not best or ((best[0].confidence or 0) < SURE_ENOUGH and not _sight_leads(case))
