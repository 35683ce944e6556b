"""Plot the score of the most confident answers against their share of all answers.

Usage: accuracy_by_coverage.py OUT.png NAME=RESULTS.jsonl[,MORE.jsonl] ...
The results are `eval`'s, of the question benchmarks. Needs the `plots` extra.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from wordsight.files.results import read_results


def scores_by_confidence(paths: str) -> np.ndarray:
    results = [result for path in paths.split(",") for result in read_results(Path(path))]
    results.sort(key=lambda result: -(result.confidence or 0))
    marks = (result.columns["grading"]["scores"].get("normalised") for result in results)
    return np.array([mark for mark in marks if mark is not None])


if __name__ == "__main__":
    figure, axes = plt.subplots(figsize=(6, 3.4), layout="constrained")
    for run in sys.argv[2:]:
        name, _, paths = run.partition("=")
        scores = scores_by_confidence(paths)
        kept = np.arange(1, len(scores) + 1)
        means, first = 100 * scores.cumsum() / kept, len(scores) // 10
        axes.plot(100 * kept[first:] / len(scores), means[first:], label=name)
        print(f"{name}: all {means[-1]:.1f}, the most confident half {means[len(means) // 2]:.1f}")
    axes.set(xlabel="Most confident answers kept (%)", ylabel="Their score")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(sys.argv[1], dpi=110)
