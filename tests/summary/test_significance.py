import numpy as np
import pytest
from scipy.stats import hypergeom, mannwhitneyu

from wordsight.evaluation.metrics.significance import hypergeometric_tail, rank_sum_chance


@pytest.mark.parametrize(
    ("hits", "drawn", "marked", "population"),
    [(0, 10, 0, 50), (3, 10, 20, 50), (40, 45, 42, 50), (9, 9, 9, 9), (90, 300, 10**5, 10**6)],
)
def test_the_hypergeometric_tail_is_scipys(hits, drawn, marked, population):
    urn = hypergeom(population, marked, drawn)
    expected = min(urn.cdf(hits), urn.sf(hits - 1))
    assert hypergeometric_tail(hits, drawn, marked, population) == pytest.approx(expected, 1e-6, 0)


@pytest.mark.parametrize("shift", [0, 0.2, 1])
def test_the_rank_sum_test_is_scipys(shift):
    inside = np.arange(500) < 60
    values = (np.random.default_rng(0).normal(size=500) + shift * inside).round(1)
    expected = mannwhitneyu(values[inside], values[~inside], method="asymptotic").pvalue
    assert rank_sum_chance(values, inside) == pytest.approx(expected, 1e-6, 0)


def test_equal_values_show_no_difference():
    assert rank_sum_chance(np.ones(30), np.arange(30) < 10) == 1
