"""Fit the weights of clues, where each question has its own answers to choose among."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wordsight.reason.calibration.logistic import log_softmax

_MOST_STEPS = 60
_LONGEST_STEP = 2.0


class Choice(NamedTuple):
    clues: Sequence[Mapping[str, float]]  # of each answer
    right: Sequence[bool]  # at least one is
    offsets: Sequence[float]  # the scores that the answers have already


def fit_clues(choices: Sequence[Choice], spreads: Mapping[str, float]) -> dict[str, float]:
    """The likeliest weights, each with a normal prior around 0 (McFadden, 1974)."""
    prior = np.array(list(spreads.values())) ** -2.0
    tables = [
        np.array([[clues.get(name, 0) for name in spreads] for clues in each.clues], float)
        for each in choices
    ]
    weights = np.zeros(len(spreads))
    for _ in range(_MOST_STEPS):
        slope, curvature = prior * weights, np.diag(prior)
        for table, choice in zip(tables, choices, strict=True):
            scores = table @ weights + choice.offsets
            beliefs = np.exp(log_softmax(scores))
            wanted = np.exp(log_softmax(np.where(choice.right, scores, -np.inf)))
            slope += (beliefs - wanted) @ table
            centred = table - beliefs @ table
            curvature += (centred.T * beliefs) @ centred
        step = np.linalg.solve(curvature, slope)
        # Far from the best fit the loss is nearly straight, and Newton's step overshoots.
        change = max((np.ptp(table @ step) for table in tables), default=0.0)
        weights -= step / max(change / _LONGEST_STEP, 1)
        if change < 1e-3:
            break
    return dict(zip(spreads, weights.tolist(), strict=True))
