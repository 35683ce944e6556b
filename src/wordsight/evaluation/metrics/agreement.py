"""Predictions against right answers as nominal labels: F1, kappa and alpha."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from wordsight.evaluation.metrics.marks import (
    Mark,
    Metric,
    Weights,
    calibration,
    codes,
    ratio,
    score_means,
)

_FAILED = 0


class Agreement:
    """A failed row disagrees with every label, and is not a class in the macro average."""

    def __init__(self, marks: Sequence[Mark]) -> None:
        labels = [None, *(m.right_answer for m in marks), *(m.prediction for m in marks)]
        self.labels = list(dict.fromkeys(labels))
        self._truth, self._guess = codes(labels)[1:].reshape(2, -1)
        self._weights: Weights | None = None

    def _counts(self, weights: Weights) -> list[Weights]:
        """Per label: how often it was right, predicted, and both. Kept for the next figure."""
        if weights is not self._weights:
            hits = weights * (self._truth == self._guess)
            pairs = (self._truth, weights), (self._guess, weights), (self._truth, hits)
            self._last = [np.bincount(at, by, len(self.labels)).astype(float) for at, by in pairs]
            self._weights = weights
        return self._last

    def f1(self, at: int, weights: Weights) -> float:
        true, guessed, hits = self._counts(weights)
        return ratio(2 * hits[at], true[at] + guessed[at])

    def macro_f1(self, weights: Weights) -> float:
        true, guessed, hits = self._counts(weights)
        used = true + guessed > 0
        used[_FAILED] = False
        return ratio((2 * hits[used] / (true + guessed)[used]).sum(), used.sum())

    def kappa(self, weights: Weights) -> float:
        true, guessed, hits = self._counts(weights)
        n = true.sum()
        return 1 - ratio(n * (n - hits.sum()), n * n - true @ guessed)

    def alpha(self, weights: Weights) -> float:
        """Krippendorff's, for two coders and no missing values."""
        true, guessed, hits = self._counts(weights)
        values, n = true + guessed, 2 * true.sum()
        return 1 - ratio((n - 1) * (n - 2 * hits.sum()), n * n - values @ values)


def label_metrics(marks: Sequence[Mark]) -> dict[str, Metric]:
    agreement = Agreement(marks)
    truths = [mark.right_answer for mark in marks]
    by_class = {
        f"f1:{label}": Metric(truths.count(label), partial(agreement.f1, at))
        for at, label in enumerate(agreement.labels)
        if label is not None and label in truths
    }
    return {
        **score_means(marks, ["accuracy"]),
        "macro_f1": Metric(len(marks), agreement.macro_f1),
        "cohen_kappa": Metric(len(marks), agreement.kappa, scale=1),
        "krippendorff_alpha": Metric(len(marks), agreement.alpha, scale=1),
        **calibration(marks, "accuracy"),
        **dict(sorted(by_class.items())),
    }
