"""Time to pick three similar examples from 100,000.

    python benchmarks/selection.py [EXAMPLES]

The embedder gives random vectors of all-MiniLM-L6-v2's width at once, so no model is timed.
Queries go through the cache, the check against the queried item and the balancing of labels.
"""

import os
import statistics
import sys
import tempfile
import time

import numpy as np

from wordsight.cases import Case
from wordsight.models.loading import Models
from wordsight.reason.examples.pool import ExamplePool
from wordsight.records import Example, Item, Observation
from wordsight.runs.windows import WINDOW_IMAGES, WINDOW_ROWS
from wordsight.settings import Settings

LABELS = ("positive", "negative", "neutral")
WIDTH = 384
REPEATS = 5


class RandomEmbedder:
    name = identity = "random"

    def __init__(self):
        self._random = np.random.default_rng(0)

    def embed(self, texts):
        rows = self._random.standard_normal((len(texts), WIDTH), np.float32)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def milliseconds_each(pool, name, count):
    cases = [Case(Item(text=f"{name} {n}", choices=LABELS)) for n in range(count)]
    for case in cases:
        case.observations.append(Observation("description", f"seen in {case.item.text}"))
    start = time.perf_counter()
    picked = pool.nearest(cases, 3)
    spent = time.perf_counter() - start
    assert all(len(examples) == 3 for examples in picked)
    return 1000 * spent / count


def main(size):
    examples = [
        Example(Item(str(n), text=f"post {n}", description=f"photo {n}"), LABELS[n % 3])
        for n in range(size)
    ]
    settings = Settings()
    pool = ExamplePool(examples, settings, Models(settings, embedder=RandomEmbedder()))
    print(f"{size:,} examples indexed in {milliseconds_each(pool, 'first', 1) / 1000:.1f} s")
    for batch in WINDOW_ROWS, WINDOW_IMAGES, 1:
        times = [milliseconds_each(pool, f"query {batch} {n}", batch) for n in range(REPEATS)]
        spread = f"{min(times):.2f} to {max(times):.2f}"
        print(f"batches of {batch}: {statistics.median(times):.2f} ms a query ({spread})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WORDSIGHT_CACHE"] = cache
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
