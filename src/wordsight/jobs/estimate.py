"""What a run would cost, from a few of its rows."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from wordsight.errors import UsageError
from wordsight.files.cache import FEATURES_MAX_BYTES, features_store, replies_store
from wordsight.models.vectors import vectors_store
from wordsight.records import Item, Result
from wordsight.runs.journal import journal_path
from wordsight.runs.resume import Answerer, ResumableRun

LOCAL_SAMPLE_ROWS = 12
SERVER_SAMPLE_ROWS = 4


@dataclass(frozen=True)
class Cost:
    rows: int  # still to do
    sampled_rows: int = 0
    requests: int = 0
    tokens: int = 0
    seconds: float = 0
    output_bytes: int = 0  # with the journal
    cache_bytes: int = 0
    requests_spent: int = 0  # on the sample, by a server


def spread_sample(items: Iterable[Item], rows: int, size: int) -> list[Item]:
    """Rows from all over the input. An image's questions stay together, as they share its cost."""
    groups = (list(group) for _, group in groupby(items, lambda item: item.image or item.id))
    first = next(groups, [])
    step = max(1, rows // max(size, len(first)))
    return list(islice(chain(first, *islice(groups, step - 1, step * size, step)), size))


def estimate(
    sample: Sequence[Item],
    rows: int,
    answer: Answerer,
    spending: Callable[[Sequence[Result]], tuple[int, int]],
    suffixes: Sequence[str],
) -> Cost:
    """`spending` gives the requests and tokens used so far, given all results so far."""
    if not sample:
        return Cost(0)
    # The first image pays for loading the models and for checking a server: that happens once.
    warm_up = len(list(next(groupby(sample, lambda item: item.image or item.id))[1]))
    warm_up = warm_up if warm_up < len(sample) else 1
    with _scratch_cache() as scratch:
        outputs = [scratch / f"sample{suffix}" for suffix in suffixes or [".jsonl"]]
        totals = []
        start = time.perf_counter()
        for part in (sample[:warm_up], sample):
            with ResumableRun(outputs, {}) as run:
                tally = run.complete(part, answer)
                results = list(run.results())
            files = [*outputs, *map(journal_path, outputs)] if suffixes else []
            saved = sum(path.stat().st_size for path in files)
            cached = (replies_store().size() + vectors_store().size(), features_store().size())
            totals.append((*spending(results), time.perf_counter() - start, saved, *cached))
    if not tally.answered:
        raise UsageError(f"every row of the sample failed: {tally.first_error}")
    scale = (rows - warm_up) / max(1, len(sample) - warm_up)
    requests, tokens, seconds, output, kept, features = (
        once + (total - once) * scale for once, total in zip(*totals, strict=True)
    )
    cache = round(kept + min(features, FEATURES_MAX_BYTES))
    return Cost(
        rows, len(sample), round(requests), round(tokens), round(seconds, 1), round(output), cache
    )


@contextmanager
def _scratch_cache() -> Iterator[Path]:
    """Rows that happen to be cached would make the rest look free."""
    usual = os.environ.get("WORDSIGHT_CACHE", "")
    with TemporaryDirectory() as folder:
        os.environ["WORDSIGHT_CACHE"] = folder
        try:
            yield Path(folder)
        finally:
            os.environ["WORDSIGHT_CACHE"] = usual
