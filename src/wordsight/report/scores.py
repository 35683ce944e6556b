"""What a labelled run adds to a page: its scores, confusions and accuracy against coverage."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from wordsight.evaluation.comparison import Run
from wordsight.evaluation.datasets.catalogue import benchmark_named
from wordsight.evaluation.grading import figures
from wordsight.evaluation.metrics.intervals import Estimate
from wordsight.evaluation.metrics.marks import Mark

FIGURES_SHOWN = 5
MATRIX_LABELS = 12
MISTAKES_SHOWN = 8
COVERAGE_STEP = 0.02

Pair = tuple[str | None, str | None]  # the right answer, and the given one or None for a failure


@dataclass(frozen=True)
class Point:
    confidence: float
    coverage: float
    accuracy: float


@dataclass(frozen=True)
class Scores:
    protocol: str
    figures: dict[str, Estimate]
    truths: dict[str | None, int]  # the matrix's rows, with their sizes
    labels: list[str | None]  # its columns; none if there are too many
    pairs: Counter[Pair]
    mistakes: list[tuple[Pair, int]]
    coverage: list[Point]


def scores_of(run: Run) -> Scores | None:
    marks = [mark for mark in run.marks if mark.scores]
    if not marks:
        return None
    benchmark = benchmark_named(run.benchmark)
    metrics = dict(islice(benchmark.metrics(marks).items(), FIGURES_SHOWN))
    truths = dict(Counter(mark.right_answer for mark in marks).most_common())
    labels = list(dict.fromkeys([*truths, *(mark.prediction for mark in marks)]))
    wrong = {(mark.right_answer, mark.prediction) for mark in marks if mark.score == 0}
    pairs = Counter((mark.right_answer, mark.prediction) for mark in marks)
    return Scores(
        protocol=benchmark.protocol,
        figures=figures(metrics, marks),
        truths=truths,
        labels=labels if len(labels) <= MATRIX_LABELS else [],
        pairs=pairs,
        mistakes=[(pair, n) for pair, n in pairs.most_common() if pair in wrong][:MISTAKES_SHOWN],
        coverage=coverage(marks, benchmark.item_score),
    )


def coverage(marks: Sequence[Mark], name: str) -> list[Point]:
    """Rows of equal confidence enter together, as no threshold could part them."""
    scored = [mark for mark in marks if name in mark.scores]
    if all(mark.confidence is None for mark in scored):
        return []
    ranked = sorted(((mark.confidence or 0.0, mark.scores[name]) for mark in scored), reverse=True)
    points: list[Point] = []
    kept, total = 0, 0.0
    for confidence, tied in groupby(ranked, key=lambda pair: pair[0]):
        for _, score in tied:
            kept, total = kept + 1, total + score
        share = kept / len(ranked)
        if share == 1 or share - (points[-1].coverage if points else 0) >= COVERAGE_STEP:
            points.append(Point(confidence, share, total / kept))
    return points
