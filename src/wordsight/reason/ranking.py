"""The one place where scores become ranked candidates, for open questions and labels alike."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from wordsight.cases import Case, Proposal
from wordsight.reason.answers import is_struck
from wordsight.reason.probabilities import log_sum, softmax
from wordsight.records import Candidate, Opinion

MATCHER, VISION, LLM, VOTES, COLLECTION = "matcher", "vision", "llm", "votes", "collection"
ANSWERS_NOTED = 3


def rank(
    case: Case,
    weights: Mapping[str, float],
    biases: Mapping[str, float] | None = None,
    total: float = 1.0,
) -> list[Candidate]:
    """The softmax of the scorers' weighted log-probabilities, scaled to add up to `total`.

    A struck answer keeps its share, so striking makes no other answer surer.
    """
    scores = weighted_scores(case.proposals, weights, biases or {})
    listed = Counter(case.item.choices)
    shares = zip(softmax(scores) if scores else (), case.proposals, strict=True)
    candidates = []
    for share, proposal in sorted(shares, key=lambda pair: -pair[0]):
        copies = listed[proposal.text] or 1  # identical options are all kept
        if not _is_ruled_out(case, proposal.text):
            candidates += [Candidate(proposal.text, total * share / copies)] * copies
    return candidates


def weighted_scores(
    proposals: Sequence[Proposal], weights: Mapping[str, float], biases: Mapping[str, float]
) -> list[float]:
    scores = [biases.get(proposal.text, 0.0) for proposal in proposals]
    for scorer, weight in weights.items():
        for n, logprob in enumerate(logprobs_of(proposals, scorer)):
            scores[n] += weight * logprob
    return scores


def scorers_of(case: Case) -> set[str]:
    return {scorer for proposal in case.proposals for scorer in proposal.scores}


def opinion_of(case: Case, scorer: str, weight: float) -> Opinion:
    """How the scorer alone would rank the proposals."""
    return Opinion(scorer, weight, tuple(rank(case, {scorer: 1.0})[:ANSWERS_NOTED]))


def rank_by(case: Case, scorer: str) -> list[Candidate]:
    """With one scorer, an answer is as sure as that scorer found it likely."""
    return rank(case, {scorer: 1.0}, total=belief(case, scorer))


def belief(case: Case, scorer: str) -> float:
    """The probability that a scorer gives to all the proposals together."""
    given = [each.scores[scorer] for each in case.proposals if scorer in each.scores]
    return math.exp(log_sum(given)) if given else 0.0


def logprobs_of(proposals: Sequence[Proposal], scorer: str) -> list[float]:
    given = [each.scores[scorer] for each in proposals if scorer in each.scores]
    # An answer that a model did not think of is half as likely as its least likely one.
    floor = min(given, default=0.0) - math.log(2)
    return [each.scores.get(scorer, floor) for each in proposals]


def _is_ruled_out(case: Case, answer: str) -> bool:
    item = case.item
    return bool(item.struck) and (
        answer in item.struck if item.choices else is_struck(case, answer)
    )
