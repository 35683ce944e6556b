"""95% intervals by a bootstrap over groups: questions about one image are not independent."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wordsight.evaluation.metrics.marks import Metric, Weights, codes

RESAMPLES = 1000
TAIL = 0.025


@dataclass(frozen=True, slots=True)
class Estimate:
    n: int
    score: float | None  # None where the figure is undefined
    interval: tuple[float, float] | None


def estimate(metrics: Mapping[str, Metric], groups: Iterable[str]) -> dict[str, Estimate]:
    """`groups` has one entry per item. The same input always gives the same intervals."""
    group_of = codes(groups)
    count = int(group_of.max()) + 1
    random = np.random.default_rng(0)
    samples = np.empty((RESAMPLES if count > 1 else 0, len(metrics)))
    for sample in samples:
        drawn = np.bincount(random.integers(count, size=count), minlength=count)
        weights = drawn.astype(float)[group_of]
        sample[:] = [(metric.drift or metric.compute)(weights) for metric in metrics.values()]
    everything = np.ones(len(group_of))
    return {
        name: _estimate(metric, metric.compute(everything), sample[~np.isnan(sample)])
        for (name, metric), sample in zip(metrics.items(), samples.T, strict=True)
    }


def _estimate(metric: Metric, value: float, samples: Weights) -> Estimate:
    def shown(share: float) -> float:
        digits = 2 if metric.scale == 100 else 4
        return round(metric.scale * float(share), digits) + 0.0  # adding zero clears -0.0

    if np.isnan(value):
        return Estimate(metric.n, None, None)
    if not len(samples):
        return Estimate(metric.n, shown(value), None)
    if metric.drift:
        reach = float(np.quantile(samples, 1 - 2 * TAIL))
        low, high = max(value - reach, 0.0), min(value + reach, 1.0)
    else:
        low, high = np.quantile(samples, [TAIL, 1 - TAIL])
    return Estimate(metric.n, shown(value), (shown(low), shown(high)))


def widened(percentage: Estimate) -> Estimate:
    """Resampling sees no doubt in all right or all wrong; the exact binomial bound does."""
    if percentage.score not in (0, 100):
        return percentage
    bound = round(100 * TAIL ** (1 / percentage.n), 2)
    interval = (bound, 100.0) if percentage.score else (0.0, round(100 - bound, 2))
    return replace(percentage, interval=interval)


def number_text(value: float | None, sign: str = "") -> str:
    if value is None:
        return "undefined"
    return f"{value:{sign}.{2 if round(value, 2) == value else 4}f}"


def interval_text(interval: Sequence[float] | None) -> str:
    return " to ".join(map(number_text, interval or ()))
