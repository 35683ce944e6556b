import numpy as np
import pytest
from scipy.stats import binomtest

from wordsight.evaluation.metrics.shares import prediction_powered, wilson


@pytest.mark.parametrize(("hits", "size"), [(0, 20), (3, 50), (54, 100), (7, 7)])
def test_wilson_is_scipys(hits, size):
    expected = binomtest(hits, size).proportion_ci(method="wilson")
    assert wilson(hits / size, size) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("coded", [50, 200])
@pytest.mark.parametrize(("share", "skill"), [(0.6, 1.5), (0.12, 1.5), (0.3, 3.0), (0.3, 0.0)])
def test_intervals_cover_95_percent_and_beat_the_codes_alone(share, skill, coded):
    random, rows, studies = np.random.default_rng(0), 700, []
    for _ in range(2000):
        truth = (random.random(rows) < share).astype(float)
        leaning = 0.7 + skill * (truth - 0.5) + random.normal(size=rows)
        guess = 1 / (1 + np.exp(-2 * leaning))
        found = prediction_powered(truth[:coded], guess[:coded], guess.mean(), rows)
        low, high = wilson(found.share, found.size)
        least, most = wilson(found.share, found.size_in_file)
        alone = np.ptp(wilson(truth[:coded].mean(), coded))
        studies.append((low <= share <= high, least <= truth.mean() <= most, high - low, alone))
    covered, covered_in_file, width, alone = np.mean(studies, axis=0)
    assert 0.93 <= covered <= 0.97
    assert 0.93 <= covered_in_file <= 0.97
    assert width <= alone * (0.96 if skill else 1)


def test_a_sample_with_no_error_does_not_make_the_model_perfect():
    truth = np.array([1.0, 0.0] * 15)
    found = prediction_powered(truth, truth, 0.5, 1_000_000)
    assert np.ptp(wilson(found.share, found.size)) > 0.1


def test_a_model_that_is_wrong_on_purpose_is_ignored():
    truth = np.array([1.0, 0.0, 0.0, 0.0] * 10)
    found = prediction_powered(truth, 1 - truth, 0.1, 1000)
    assert (found.share, found.size) == pytest.approx((0.25, 40))
