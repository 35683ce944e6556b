import random

import numpy as np
import pytest
from sklearn import metrics as reference

from wordsight.evaluation.grading import figures
from wordsight.evaluation.metrics.agreement import label_metrics
from wordsight.evaluation.metrics.intervals import estimate
from wordsight.evaluation.metrics.marks import (
    Mark,
    auroc,
    calibration,
    confident_half,
    fold_mean,
    mean,
)


def mark(truth, guess, **more):
    return Mark("", "", guess, truth, {"accuracy": float(truth == guess)}, **more)


def value(metric, n):
    return metric.compute(np.ones(n))


def test_weighted_label_metrics_agree_with_scikit_learn():
    rng = random.Random(0)
    truth, guess = rng.choices("abc", [5, 3, 1], k=80), rng.choices("abcd", k=80)
    odds, weights = [rng.randint(0, 5) / 5 for _ in truth], np.arange(80) % 3.0
    marks = [mark(t, g, probabilities={"a": p}) for t, g, p in zip(truth, guess, odds, strict=True)]
    ours = label_metrics(marks) | auroc(marks, "a")
    given = {"sample_weight": weights}
    expected = {
        "accuracy": reference.accuracy_score(truth, guess, **given),
        "macro_f1": reference.f1_score(truth, guess, average="macro", **given),
        "f1:b": reference.f1_score(truth, guess, average="macro", labels=["b"], **given),
        "cohen_kappa": reference.cohen_kappa_score(truth, guess, **given),
        "auroc": reference.roc_auc_score([t == "a" for t in truth], odds, **given),
    }
    assert {name: ours[name].compute(weights) for name in expected} == pytest.approx(expected)


def test_alpha_of_a_worked_example():
    # 4 of 10 pairs disagree, and the 20 values are 14 zeros and 6 ones: 1 - 19 * 4 / (14 * 6).
    marks = list(map(mark, "0100000010", "1110010000"))
    assert value(label_metrics(marks)["krippendorff_alpha"], 10) == pytest.approx(8 / 84)


def test_a_failed_row_is_wrong_but_is_no_class():
    marks = [mark("a", "a"), mark("a", None), mark("b", "b")]
    assert value(label_metrics(marks)["macro_f1"], 3) == pytest.approx((2 / 3 + 1) / 2)


def test_a_failed_row_cannot_raise_auroc():
    marks = [mark("a", "a", probabilities={"a": 0.9}), mark("b", None)]
    assert value(auroc(marks, "a")["auroc"], 2) == 0


def test_calibration_and_confident_half():
    marks = [
        mark("a", g, confidence=c) for g, c in zip("abaa", [0.95, 0.95, 0.6, 0.6], strict=True)
    ]
    error = calibration(marks, "accuracy")["calibration_error"]
    assert value(error, 4) == pytest.approx((0.45 + 0.4) / 2)
    assert value(confident_half(marks, "accuracy")["confident_half"], 4) == 0.5


def test_folds_weigh_the_same_whatever_their_size():
    marks = [mark("a", "a", fold="1"), *[mark("a", "b", fold="2")] * 3]
    assert value(fold_mean(marks), 4) == 0.5


def test_copies_of_a_question_about_one_image_do_not_narrow_the_interval():
    scores = [float(n % 2) for n in range(400)]
    once = estimate({"m": mean(scores)}, map(str, range(400)))["m"]
    copied = estimate({"m": mean(scores * 9)}, list(map(str, range(400))) * 9)["m"]
    assert copied.interval == once.interval == pytest.approx((45.1, 54.9), abs=0.6)


def test_all_right_leaves_doubt_and_an_undefined_figure_is_null():
    marks = [Mark("", str(n), "a", "a", {"accuracy": 1.0}) for n in range(8)]
    found = figures(label_metrics(marks), marks)
    assert found["accuracy"].interval == (63.06, 100)
    assert found["cohen_kappa"].score is None


def test_a_kappa_of_zero_gets_no_interval_in_percent():
    marks = [Mark("", str(n), "a", truth, {}) for n, truth in enumerate("abababab")]
    kappa = figures({"score": label_metrics(marks)["cohen_kappa"]}, marks)["score"]
    assert (kappa.score, kappa.interval) == (0, (0, 0))


@pytest.mark.parametrize("overconfidence", [0, 0.3])
@pytest.mark.parametrize("seed", range(5))
def test_the_calibration_errors_interval_holds_its_estimate_and_the_truth(seed, overconfidence):
    rng = random.Random(seed)
    marks = [
        mark("a", "a" if rng.random() < sure - overconfidence else "b", confidence=sure)
        for sure in (rng.uniform(0.3, 1) for _ in range(500))
    ]
    error = estimate(calibration(marks, "accuracy"), map(str, range(500)))["calibration_error"]
    low, high = error.interval
    assert low <= error.score <= high
    assert low <= 100 * overconfidence <= high < low + 30
