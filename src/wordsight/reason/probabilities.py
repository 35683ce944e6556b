"""From log-probabilities to ranked candidates."""

import math
from collections.abc import Iterable, Sequence

from wordsight.cases import Proposal
from wordsight.records import Candidate, Reply


def log_sum(logprobs: Iterable[float]) -> float:
    values = list(logprobs)
    top = max(values)
    return top + math.log(sum(math.exp(value - top) for value in values))


def softmax(scores: Sequence[float]) -> list[float]:
    total = log_sum(scores)
    return [math.exp(score - total) for score in scores]


def probability(reply: Reply) -> float | None:
    """None from a server that gives no probabilities."""
    return None if reply.logprob is None else math.exp(reply.logprob)


def best_first(
    proposals: Sequence[Proposal], shares: Iterable[float], total: float = 1.0
) -> list[Candidate]:
    """Each proposal's confidence is its share of `total`."""
    ranked = sorted(zip(shares, proposals, strict=True), key=lambda pair: -pair[0])
    return [Candidate(proposal.text, total * share) for share, proposal in ranked]
