"""From predictions to marks, marks to a summary, and marks into result rows and back."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from wordsight.errors import UsageError
from wordsight.evaluation.datasets.benchmark import Benchmark, Prediction, Problem
from wordsight.evaluation.datasets.catalogue import Selection
from wordsight.evaluation.metrics.intervals import Estimate, estimate, widened
from wordsight.evaluation.metrics.marks import Mark, Metric
from wordsight.files.results import with_columns
from wordsight.records import Result

SUMMARY_VERSION = 1
GRADING_VERSION = 1
CORRECT_FROM = 0.5  # of a soft accuracy: at least two of ten people gave the answer


def prediction_in(result: Result) -> Prediction | None:
    if result.status != "ok" or result.answer is None:
        return None
    odds = {each.text: each.confidence for each in result.candidates if each.confidence is not None}
    return Prediction(result.answer, confidence=result.confidence, probabilities=odds)


def grade(benchmark: Benchmark, case: Problem, prediction: Prediction | None) -> Mark:
    given = prediction or Prediction("")
    scores = benchmark.item_scores(case, given)
    return Mark(
        id=case.item.id,
        group=case.group,
        prediction=benchmark.submitted(case.item, given) if prediction else None,
        right_answer=case.right_answer,
        scores=scores if prediction else dict.fromkeys(scores, 0.0),
        fold=case.fold,
        kind=case.kind,
        confidence=given.confidence,
        probabilities=given.probabilities,
    )


def graded(selection: Selection, case: Problem, result: Result) -> Result:
    """The result with all that `compare` and `report` need, so that they need no data."""
    mark = grade(selection.benchmark, case, prediction_in(result))
    ours = {
        "benchmark": selection.benchmark.name,
        "right_answer": mark.right_answer,
        "correct": None if mark.score is None else mark.score >= CORRECT_FROM,
        "grading": {
            "version": GRADING_VERSION,
            "split": selection.split_name,
            "group": mark.group,
            "fold": mark.fold,
            "kind": mark.kind,
            "references": list(case.raw_references or case.references),
            "prediction": mark.prediction,
            "scores": dict(mark.scores),
        },
    }
    return with_columns(result, **ours)


def mark_in(result: Result) -> Mark:
    grading = result.columns["grading"]
    if grading["version"] != GRADING_VERSION:
        raise UsageError("these results were graded by another version of wordsight")
    prediction = prediction_in(result) or Prediction("")
    return Mark(
        id=result.id,
        right_answer=result.columns["right_answer"],
        confidence=prediction.confidence,
        probabilities=prediction.probabilities,
        **{name: grading[name] for name in ("group", "prediction", "scores", "fold", "kind")},
    )


def figures(metrics: dict[str, Metric], marks: Sequence[Mark]) -> dict[str, Estimate]:
    estimates = estimate(metrics, (mark.group for mark in marks))
    headline, metric = next(iter(metrics.items()))
    if metric.scale != 100 or metric.drift:  # no share of right answers
        return estimates
    return estimates | {headline: widened(estimates[headline])}


def summarise(selection: Selection, marks: Sequence[Mark], errors: int) -> dict[str, Any]:
    """With no marks, as on a test split, the score is null."""
    benchmark, note = selection.benchmark, selection.split.note
    counted = [mark for mark in marks if mark.scores]
    estimates = figures(benchmark.metrics(counted), counted) if counted else {}
    headline = next(iter(estimates.values()), Estimate(len(selection.cases), None, None))
    return {
        "version": SUMMARY_VERSION,
        "benchmark": benchmark.name,
        "split": selection.split_name,
        "half": selection.half,
        "protocol": f"{benchmark.protocol} ({note})" if note else benchmark.protocol,
        **asdict(headline),
        "errors": errors,
        "metrics": {name: asdict(figure) for name, figure in estimates.items()},
    }
