"""Runs side by side, from their results files alone: scores, paired differences, flipped items."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from wordsight.errors import UsageError
from wordsight.evaluation.datasets.benchmark import Benchmark
from wordsight.evaluation.datasets.catalogue import benchmark_named, listed
from wordsight.evaluation.grading import SUMMARY_VERSION, figures
from wordsight.evaluation.metrics.intervals import Estimate, estimate
from wordsight.evaluation.metrics.marks import Mark, Metric, difference, mean

log = logging.getLogger(__name__)
HEADLINE = "score"


@dataclass(frozen=True)
class Run:
    name: str
    benchmark: str
    marks: Sequence[Mark]
    questions: dict[str, str]  # by id


def compare(runs: Sequence[Run], metric: str = HEADLINE) -> dict[str, Any]:
    """Each run against the first, on the items that all of them have."""
    if len(names := dict.fromkeys(run.benchmark for run in runs)) > 1:
        raise UsageError(f"these are results of {' and '.join(names)}: add --pool to pool them")
    benchmark = benchmark_named(runs[0].benchmark)
    runs, left_out = _aligned(runs)
    labelled = any(mark.scores for mark in runs[0].marks)
    if not labelled and metric != HEADLINE:
        raise UsageError(f"these results have no right answers, so there is no {metric}")
    if not labelled:
        return _report(runs, None, None, left_out, "agreement, as there are no right answers")
    runs = [replace(run, marks=[mark for mark in run.marks if mark.scores]) for run in runs]
    metrics = [_metric(benchmark, run, metric) for run in runs]
    per_item = any(metric in mark.scores for mark in runs[0].marks)
    item_score = metric if per_item else benchmark.item_score
    protocol = benchmark.protocol if metric == HEADLINE else metric
    return _report(runs, metrics, item_score, left_out, protocol)


def compare_pooled(runs: Sequence[Run], metric: str = HEADLINE) -> dict[str, Any]:
    """The n-th runs of all benchmarks count as one run, in which every item weighs the same."""
    by_benchmark: dict[str, list[Run]] = {}
    for run in runs:
        by_benchmark.setdefault(run.benchmark, []).append(run)
    counts = Counter(run.benchmark for run in runs)
    if len(set(counts.values())) > 1 or min(counts.values()) < 2:
        found = ", ".join(f"{count} of {name}" for name, count in counts.items())
        raise UsageError(f"pooling needs the same two or more runs of each benchmark, not {found}")
    pooled = [_pooled(parts, metric) for parts in zip(*by_benchmark.values(), strict=True)]
    pooled, left_out = _aligned(pooled)
    metrics = [mean([mark.score for mark in run.marks]) for run in pooled]
    report = _report(pooled, metrics, metric, left_out, f"mean {metric} over all items")
    return report | {"parts": [compare(each, metric) for each in by_benchmark.values()]}


def _pooled(parts: Sequence[Run], metric: str) -> Run:
    marks, questions = [], {}
    for run in parts:
        name = benchmark_named(run.benchmark).item_score if metric == HEADLINE else metric
        scored = [mark for mark in run.marks if name in mark.scores]
        if not scored:
            raise UsageError(f"{run.name} has no {metric} for each item, so it cannot be pooled")
        for mark in scored:
            # The group stays, so that a COCO image in two benchmarks is resampled as one.
            pooled_id = f"{run.benchmark}/{mark.id}"
            marks.append(replace(mark, id=pooled_id, scores={metric: mark.scores[name]}))
            questions[pooled_id] = run.questions[mark.id]
    benchmarks = " + ".join(run.benchmark for run in parts)
    return Run(" + ".join(run.name for run in parts), benchmarks, marks, questions)


def _aligned(runs: Sequence[Run]) -> tuple[list[Run], int]:
    """The runs with the same items in the same order, and how many items that leaves out."""
    by_id = [{mark.id: mark for mark in run.marks} for run in runs]
    everything = list(dict.fromkeys(mark.id for run in runs for mark in run.marks))
    shared = [each for each in everything if all(each in marks for marks in by_id)]
    if not shared:
        raise UsageError("these results have no item in common")
    for run, marks in zip(runs, by_id, strict=True):
        if len(marks) < len(run.marks):
            ids = Counter(mark.id for mark in run.marks)
            raise UsageError(f"{run.name} has {listed([i for i in ids if ids[i] > 1])} twice")
        if missing := [each for each in everything if each not in marks]:
            log.warning("%s lacks %s, left out of every run.", run.name, listed(missing))
        if other := [i for i in shared if marks[i].right_answer != by_id[0][i].right_answer]:
            raise UsageError(
                f"{runs[0].name} and {run.name} differ on the right answer for {listed(other)}"
            )
    aligned = [
        replace(run, marks=[marks[each] for each in shared])
        for run, marks in zip(runs, by_id, strict=True)
    ]
    return aligned, len(everything) - len(shared)


def _metric(benchmark: Benchmark, run: Run, name: str) -> Metric:
    metrics = benchmark.metrics(run.marks)
    if name != HEADLINE and name not in metrics:
        raise UsageError(f"{run.name} has no metric {name!r}; choose from {', '.join(metrics)}")
    return metrics.get(name) or next(iter(metrics.values()))


def _report(
    runs: Sequence[Run],
    metrics: Sequence[Metric] | None,
    item_score: str | None,
    left_out: int,
    protocol: str,
) -> dict[str, Any]:
    rows = []
    for at, run in enumerate(runs):
        errors = sum(mark.prediction is None for mark in run.marks)
        row = {"name": run.name, "n": len(run.marks), "score": None, "interval": None}
        if metrics:
            row |= asdict(figures({HEADLINE: metrics[at]}, run.marks)[HEADLINE])
        rows.append(row | {"errors": errors})
    differences = [
        _against_first(runs[0], run, metrics and (metrics[0], metrics[at]), item_score)
        for at, run in enumerate(runs[1:], 1)
    ]
    return {
        "version": SUMMARY_VERSION,
        "benchmark": runs[0].benchmark,
        "protocol": protocol,
        "n": rows[0]["n"],
        "left_out": left_out,
        "runs": rows,
        "differences": differences,
    }


def _against_first(
    first: Run, run: Run, metrics: Sequence[Metric] | None, item_score: str | None
) -> dict[str, Any]:
    pairs = [
        (old, new)
        for old, new in zip(first.marks, run.marks, strict=True)
        if item_score is None or item_score in old.scores
    ]
    same = [new.prediction is not None and old.prediction == new.prediction for old, new in pairs]
    flips = _flips(pairs, item_score, first.questions)
    paired = Estimate(len(pairs), None, None)
    if metrics:
        gap = difference(*metrics)
        paired = estimate({HEADLINE: gap}, (mark.group for mark in run.marks))[HEADLINE]
    return {
        "run": run.name,
        "against": first.name,
        "difference": paired.score,
        "interval": paired.interval,
        "agreement": round(100 * sum(same) / max(len(same), 1), 2),
        "better": sum((flip["change"] or 0) > 0 for flip in flips) if metrics else None,
        "worse": sum((flip["change"] or 0) < 0 for flip in flips) if metrics else None,
        "flipped": flips,
    }


def _flips(
    pairs: Sequence[tuple[Mark, Mark]], item_score: str | None, questions: dict[str, str]
) -> list[dict[str, Any]]:
    """The items whose score changed or, with no right answers, whose answer did."""
    flips = []
    for old, new in pairs:
        change = new.scores[item_score] - old.scores[item_score] if item_score else None
        if change or (change is None and old.prediction != new.prediction):
            flips.append(
                {
                    "id": old.id,
                    "question": questions[old.id],
                    "right_answer": old.right_answer,
                    "from": old.prediction,
                    "to": new.prediction,
                    "change": change and round(100 * change, 2),
                }
            )
    return flips
