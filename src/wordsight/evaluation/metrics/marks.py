"""Graded items, and the figures that are computed from them.

A metric is a function of how often each item counts, so one resampling serves them all.
It gives NaN where it is undefined.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Weights: TypeAlias = NDArray[np.float64]
CALIBRATION_BINS = 10


@dataclass(frozen=True, slots=True)
class Metric:
    n: int
    compute: Callable[[Weights], float]
    scale: int = 100  # 1 for coefficients that nobody quotes in percent
    # For a distance, which resampling only inflates: the most that a resample can have moved it.
    drift: Callable[[Weights], float] | None = None


@dataclass(frozen=True, slots=True)
class Mark:
    id: str
    group: str
    prediction: str | None  # None for a row that failed or is missing
    right_answer: str | None
    scores: Mapping[str, float]  # 0 to 1 by name; empty for an item that does not count
    fold: str = ""
    kind: str = ""
    confidence: float | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict)

    @property
    def score(self) -> float | None:
        return next(iter(self.scores.values()), None)


def codes(values: Iterable[object]) -> NDArray[np.intp]:
    """Number the distinct values from 0, in order of appearance."""
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(value, len(seen)) for value in values], dtype=np.intp)


def ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom else float("nan")


def mean(values: Sequence[float | None]) -> Metric:
    """Over the items that have a value."""
    numbers = np.array(values, dtype=float)
    table = np.stack([np.nan_to_num(numbers), ~np.isnan(numbers)])
    return Metric(int(table[1].sum()), lambda weights: ratio(*(table @ weights)))


def difference(before: Metric, after: Metric) -> Metric:
    return Metric(after.n, lambda each: after.compute(each) - before.compute(each), after.scale)


def score_means(marks: Sequence[Mark], names: Iterable[str]) -> dict[str, Metric]:
    return {name: mean([mark.scores.get(name) for mark in marks]) for name in names}


def confident_half(marks: Sequence[Mark], name: str) -> dict[str, Metric]:
    scored = [at for at, mark in enumerate(marks) if name in mark.scores]
    if all(marks[at].confidence is None for at in scored):
        return {}
    ranked = sorted(scored, key=lambda at: -(marks[at].confidence or 0))
    best = set(ranked[: (len(ranked) + 1) // 2])
    values = [mark.scores[name] if at in best else None for at, mark in enumerate(marks)]
    return {"confident_half": mean(values)}


def calibration(marks: Sequence[Mark], name: str) -> dict[str, Metric]:
    """Expected calibration error: the gap between confidence and accuracy, in equal bins."""
    known = np.array([mark.confidence is not None and name in mark.scores for mark in marks])
    if not known.any():
        return {}
    confidence = np.array([mark.confidence or 0.0 for mark in marks])
    gaps = known * (confidence - [mark.scores.get(name, 0.0) for mark in marks])
    bins = (confidence * CALIBRATION_BINS).astype(int).clip(0, CALIBRATION_BINS - 1)
    observed = np.bincount(bins, gaps) / known.sum()

    def distance(weights: Weights, origin: Weights | float = 0.0) -> float:
        count = known @ weights
        return ratio(np.abs(np.bincount(bins, gaps * weights) - count * origin).sum(), count)

    metric = Metric(int(known.sum()), distance, drift=lambda weights: distance(weights, observed))
    return {"calibration_error": metric}


def fold_mean(marks: Sequence[Mark]) -> Metric:
    """Each fold counts the same, whatever its size."""
    folds = codes(mark.fold for mark in marks)
    scores = np.array([mark.score for mark in marks], dtype=float)

    def compute(weights: Weights) -> float:
        sizes, sums = np.bincount(folds, weights), np.bincount(folds, weights * scores)
        return ratio((sums[sizes > 0] / sizes[sizes > 0]).sum(), (sizes > 0).sum())

    return Metric(len(marks), compute)


def auroc(marks: Sequence[Mark], positive: str) -> dict[str, Metric]:
    """Ties count half. An item with no probability is ranked as wrongly as can be."""
    if not any(positive in mark.probabilities for mark in marks):
        return {}
    truth = np.array([mark.right_answer == positive for mark in marks])
    odds = [
        mark.probabilities.get(positive, -1.0 if mark.right_answer == positive else 2.0)
        for mark in marks
    ]
    ranks = np.unique(odds, return_inverse=True)[1]

    def compute(weights: Weights) -> float:
        yes, no = np.bincount(ranks, weights * truth), np.bincount(ranks, weights * ~truth)
        return ratio(yes @ (no.cumsum() - no / 2), yes.sum() * no.sum())

    return {"auroc": Metric(len(marks), compute)}
