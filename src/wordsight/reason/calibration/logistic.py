"""Multinomial logistic regression with one weight a witness and one bias a label."""

import numpy as np
from numpy.typing import NDArray

from wordsight.reason.calibration.kernel_ridge import Matrix

# Standard deviations of the priors, which keep a fit on few examples near the defaults.
WEIGHT_SPREAD = 0.3
BIAS_SPREAD = 1.0
# A label's odds are divided by its share of the examples to this power. At 0 a rare label
# is almost never given; at 1 it is given as if it were common.
RARITY_LIFT = 0.3


def fit_weights(
    scores: Matrix, allowed: NDArray[np.bool_], answers: Matrix, defaults: Matrix
) -> tuple[Matrix, Matrix]:
    """`scores` is (examples, labels, witnesses); the next two are (examples, labels)."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    witnesses, labels = len(defaults), answers.shape[1]
    start = np.r_[defaults, np.zeros(labels)]
    spreads = np.r_[np.full(witnesses, WEIGHT_SPREAD), np.full(labels, BIAS_SPREAD)]
    counts = answers.sum(axis=0) + 1
    reachable = (allowed * answers).any(axis=1)  # a shortlist may have missed the right label
    scores, allowed, answers = scores[reachable], allowed[reachable], answers[reachable]

    def loss(fit: Matrix) -> tuple[float, Matrix]:
        logits = np.where(allowed, scores @ fit[:witnesses] + fit[witnesses:], -np.inf)
        logprobs = log_softmax(logits, axis=1)
        errors, strain = np.exp(logprobs) - answers, (fit - start) / spreads
        slope = np.r_[np.tensordot(errors, scores, 2), errors.sum(axis=0)]
        return strain @ strain / 2 - logprobs[answers > 0].sum(), slope + strain / spreads

    # A witness may be ignored, but never believed backwards.
    bounds = [(0, None)] * witnesses + [(None, None)] * labels
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    biases = best[witnesses:] - RARITY_LIFT * np.log(counts)
    return best[:witnesses], biases - biases.mean()
