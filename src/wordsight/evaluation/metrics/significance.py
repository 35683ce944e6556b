"""Two tests of whether a sample differs from the rest of its population."""

import math

import numpy as np
from numpy.typing import NDArray


def hypergeometric_tail(hits: int, drawn: int, marked: int, population: int) -> float:
    """The chance of so few marked rows in a sample, or of so many, whichever is less."""
    counts = np.arange(max(0, drawn - population + marked), min(drawn, marked) + 1)
    k = counts[:-1].astype(float)
    # The ratio of each count's probability to the one before.
    ratios = (marked - k) * (drawn - k) / ((k + 1) * (population - marked - drawn + k + 1))
    logs = np.r_[0, np.log(ratios).cumsum()]
    odds = np.exp(logs - logs.max())
    return float(min(odds[counts <= hits].sum(), odds[counts >= hits].sum()) / odds.sum())


def rank_sum_chance(values: NDArray[np.float64], inside: NDArray[np.bool_]) -> float:
    """Mann and Whitney's (1947) two-sided test, by the normal approximation. Ties share a rank."""
    _, which, ties = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (ties.cumsum() - (ties - 1) / 2)[which]
    size = int(inside.sum())
    variance = size * (len(ranks) - size) * ranks.var() / max(len(ranks) - 1, 1)
    distance = max(abs(ranks[inside].sum() - size * ranks.mean()) - 0.5, 0)
    return math.erfc(distance / math.sqrt(2 * variance)) if variance else 1.0
