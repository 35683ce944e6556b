"""Multinomial logistic regression with one weight a scorer and one bias a label."""

import numpy as np
from numpy.typing import NDArray

from wordsight.reason.calibration.kernel_ridge import Matrix

BIAS_SPREAD = 1.0  # the standard deviation of a bias's prior
# A label's odds are divided by its share of the examples to this power. At 0 a rare label
# is almost never given; at 1 it is given as if it were common.
RARITY_LIFT = 0.3
MOST_STEPS = 50


def log_softmax(scores: Matrix) -> Matrix:
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True)))


def fit_weights(
    scores: Matrix, allowed: NDArray[np.bool_], answers: Matrix, defaults: Matrix, spreads: Matrix
) -> tuple[Matrix, Matrix]:
    """`scores` is (examples, labels, scorers); the next two are (examples, labels).

    The weights' priors, `defaults` ± `spreads`, keep a fit on few examples near the defaults.
    """
    scorers, labels = len(defaults), answers.shape[1]
    start = np.r_[defaults, np.zeros(labels)]
    spreads = np.r_[spreads, np.full(labels, BIAS_SPREAD)]
    counts = answers.sum(axis=0) + 1
    reachable = (allowed * answers).any(axis=1)  # a shortlist may have missed the right label
    scores, allowed, answers = scores[reachable], allowed[reachable], answers[reachable]

    def loss(fit: Matrix) -> tuple[float, Matrix]:
        logprobs = log_softmax(np.where(allowed, scores @ fit[:scorers] + fit[scorers:], -np.inf))
        strain = (fit - start) / spreads
        return strain @ strain / 2 - logprobs[answers > 0].sum(), np.exp(logprobs)

    # Newton's method. A scorer may be ignored, but never believed backwards.
    floor = np.r_[np.zeros(scorers), np.full(labels, -np.inf)]
    best, (least, beliefs) = start, loss(start)
    for _ in range(MOST_STEPS):
        errors = beliefs - answers
        slope = np.r_[np.tensordot(errors, scores, 2), errors.sum(axis=0)]
        slope += (best - start) / spreads**2
        curvature = _curvature(scores, beliefs) + np.diag(spreads**-2)
        free, step = (best > floor) | (slope < 0), np.zeros(len(best))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
        trials = (np.maximum(best - step / 2**halvings, floor) for halvings in range(20))
        if (better := next((t for t in trials if loss(t)[0] < least - 1e-8), None)) is None:
            break
        best, (least, beliefs) = better, loss(better)
    biases = best[scorers:] - RARITY_LIFT * np.log(counts)
    return best[:scorers], biases - biases.mean()


def _curvature(scores: Matrix, beliefs: Matrix) -> Matrix:
    """The log-loss's second derivatives, for the weights and then the biases."""
    centred = scores - np.einsum("nl,nls->ns", beliefs, scores)[:, None]
    weighted = centred * beliefs[:, :, None]
    across = weighted.sum(axis=0)
    of_biases = np.diag(beliefs.sum(axis=0)) - beliefs.T @ beliefs
    return np.block(
        [[np.tensordot(weighted, centred, ((0, 1), (0, 1))), across.T], [across, of_biases]]
    )
