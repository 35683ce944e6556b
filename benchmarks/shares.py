"""How often do `summary`'s corrected intervals cover the true share, and how wide are they?

    wordsight eval mvsa --data MVSA -o mvsa.jsonl
    python benchmarks/shares.py mvsa.jsonl

The true shares are those of the file's right answers. A study hides all but a random few of them:

- "drawn": its posts are drawn from the file with replacement, as from a wider population.
  This is what `interval` is about.
- "fixed": its posts are the file's own. This is what `interval_in_file` is about.

"alone" is Wilson's interval from the coded rows, with the finite population correction beside
`interval_in_file`. "model" is the uncorrected interval. Widths are in percentage points.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from wordsight.evaluation.metrics.shares import wilson
from wordsight.files.results import read_results
from wordsight.review.rows import ReviewedAnswer
from wordsight.summary.answers import Answers
from wordsight.summary.variables import summary_of


def study(rows, coded, design, random):
    """Each label's intervals by name, or None if the codes were not taken for a random sample."""
    total = len(rows)
    order = random.integers(total, size=total) if design == "drawn" else random.permutation(total)
    answers = Answers()
    for at, (answer, truth) in enumerate(rows[n] for n in order):
        answers.add(answer, {"label": truth} if at < coded else {})
    summary = summary_of("", answers, agreement=False)
    if not summary.corrected:
        return None
    codes = Counter(rows[n][1] for n in order[:coded])
    found = {}
    for each in summary.shares:
        own = codes[each.label] / coded
        intervals = {"interval": each.interval, "alone": wilson(own, coded)}
        if design == "fixed":
            intervals["interval_in_file"] = each.interval_in_file
            intervals["alone in file"] = wilson(own, coded / (1 - coded / total))
        found[each.label] = intervals | {"model": wilson(each.count / total, total)}
    return found


def report(rows, coded, design, studies, random):
    truths = Counter(truth for _, truth in rows)
    done = [found for _ in range(studies) if (found := study(rows, coded, design, random))]
    print(f"\n{design}, {coded} codes, {len(done)} of {studies} corrected: % covered (mean width)")
    for label, count in truths.most_common():
        share, intervals = count / len(rows), defaultdict(list)
        for found in done:
            for name, interval in found[label].items():
                intervals[name].append(interval)
        cells = []
        for name, each in intervals.items():
            low, high = np.array(each).T
            covered = np.mean((low <= share) & (share <= high))
            cells.append(f"{name} {100 * covered:.1f} ({100 * np.mean(high - low):.1f})")
        print(f"  {label:<9} {share:5.1%}  " + "  ".join(cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("results", type=Path, help="saved by `wordsight eval`")
    parser.add_argument("--codes", type=int, nargs="+", default=[50, 100, 200])
    parser.add_argument("--studies", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rows = [
        (ReviewedAnswer("", result, None, (), False), result.columns["right_answer"])
        for result in read_results(options.results)
        if result.status == "ok"
    ]
    accuracy = np.mean([answer.model.answer == truth for answer, truth in rows])
    print(f"{len(rows)} rows, accuracy {accuracy:.1%}")
    random = np.random.default_rng(options.seed)
    for design in "drawn", "fixed":
        for coded in options.codes:
            report(rows, coded, design, options.studies, random)


if __name__ == "__main__":
    main()
