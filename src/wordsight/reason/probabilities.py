"""Arithmetic on log-probabilities."""

import math
from collections.abc import Iterable, Sequence

from wordsight.records import Reply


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
