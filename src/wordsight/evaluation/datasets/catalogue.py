"""The benchmarks by name, and the part of one that a command works on."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.evaluation.datasets.aokvqa import Aokvqa
from wordsight.evaluation.datasets.benchmark import Benchmark, Problem, Split
from wordsight.evaluation.datasets.data_folder import DataFolder
from wordsight.evaluation.datasets.memes import HatefulMemes, Mami
from wordsight.evaluation.datasets.mvsa import Mvsa
from wordsight.evaluation.datasets.nlvr2 import Nlvr2
from wordsight.evaluation.datasets.table import OwnTable
from wordsight.evaluation.datasets.vqa import Okvqa, Vqav2

BENCHMARKS: dict[str, Benchmark] = {
    kind.name: kind() for kind in (Okvqa, Aokvqa, Vqav2, Nlvr2, HatefulMemes, Mami, Mvsa, OwnTable)
}
HALVES = ("fit", "report")


def benchmark_named(name: str) -> Benchmark:
    if name not in BENCHMARKS:
        raise UsageError(f"there is no benchmark {name!r}; choose from {', '.join(BENCHMARKS)}")
    return BENCHMARKS[name]


def half_of(group: str) -> str:
    """Fixed by the image's id, so that a COCO image is in the same half of every benchmark."""
    return HALVES[zlib.crc32(group.encode()) % 2]


@dataclass(frozen=True)
class Selection:
    benchmark: Benchmark
    split_name: str
    split: Split
    half: str | None
    cases: Sequence[Problem]

    @property
    def has_answers(self) -> bool:
        return bool(self.cases[0].references)


def select(
    benchmark: Benchmark, split_name: str, split: Split, half: str | None, limit: int | None
) -> Selection:
    if half not in (None, *HALVES):
        raise UsageError(f"half cannot be {half!r}: choose {' or '.join(HALVES)}")
    ids = Counter(case.item.id for case in split.cases)
    if repeated := [each for each, count in ids.items() if count > 1]:
        raise UsageError(f"the data has {listed(repeated)} more than once")
    unanswered = [case.item.id for case in split.cases if not case.references]
    if 0 < len(unanswered) < len(ids):
        raise UsageError(f"the data has answers for some items but not for {listed(unanswered)}")
    cases = [case for case in split.cases if half is None or half_of(case.group) == half]
    if not cases:
        raise UsageError(f"there are no items in this {'half' if ids else 'split'}")
    kept = cases[: limit and limit * benchmark.items_per_question]
    return Selection(benchmark, split_name, split, half, kept)


def load(
    name: str,
    data: Path,
    split: str | None = None,
    half: str | None = None,
    limit: int | None = None,
) -> Selection:
    benchmark = benchmark_named(name)
    if isinstance(benchmark, OwnTable):
        raise UsageError("a table is scored by `wordsight eval table` and `wordsight compare`")
    split = split or benchmark.default_split
    return select(benchmark, split, benchmark.read(DataFolder(data), split), half, limit)


def listed(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - 3:,} more" if len(ids) > 3 else ""
    return f"id {', '.join(ids[:3])}{more}"
