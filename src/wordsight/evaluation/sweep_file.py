"""Read a sweep file, and evaluate each of its benchmarks at each point of its grid."""

import json
import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wordsight.errors import UsageError, first_fault
from wordsight.evaluation import sweeps
from wordsight.evaluation.comparison import HEADLINE, compare
from wordsight.evaluation.saved import read_run
from wordsight.evaluation.tasks import Task, prepare, run_task
from wordsight.files.atomic import replacing
from wordsight.files.inputs import TableOptions
from wordsight.files.tables.rows import locate
from wordsight.files.text import read_toml
from wordsight.jobs.engine import Engine
from wordsight.jobs.options import written_options
from wordsight.runs.journal import journal_path

log = logging.getLogger(__name__)
MAX_RUNS = 1000

EngineFor = Callable[[dict[str, Any]], Engine]  # from options


class _Benchmark(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    data: Path
    title: str | None = None
    metric: str = HEADLINE
    split: str | None = None
    half: str | None = None
    limit: int | None = Field(None, ge=1)
    folds: int | None = Field(None, ge=2)
    question: str | None = None
    labels: tuple[str, ...] | None = None
    columns: dict[str, str] = {}
    settings: dict[str, Any] = {}

    def task(self, folder: Path) -> Task:
        data, table = locate(str(self.data), folder), TableOptions(self.columns, limit=self.limit)
        return Task(
            self.name, data, self.split, self.half, self.folds, self.question, self.labels, table
        )


class _SweepFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    benchmarks: list[_Benchmark] = Field(min_length=1)
    settings: dict[str, Any] = {}
    axes: dict[str, list[Any]] = Field(min_length=1)


@dataclass(frozen=True)
class Sweep:
    points: list[dict[str, Any]]
    runs: dict[str, tuple[Task, list[dict[str, Any]]]]  # by title: the options at each point
    metrics: dict[str, str]


def read_sweep(path: Path) -> Sweep:
    try:
        written = _SweepFile(**read_toml(path))
    except ValidationError as error:
        raise UsageError(f"{path}, {first_fault(error)}") from error
    count = len(written.benchmarks) * math.prod(map(len, written.axes.values()))
    if not 0 < count <= MAX_RUNS:
        raise UsageError(f"{path} makes {count:,} runs; a sweep has from 1 to {MAX_RUNS:,}")
    points, runs = sweeps.grid(written.axes), {}
    for each in written.benchmarks:
        title, fixed = each.title or each.name, written.settings | each.settings
        if title in runs:
            raise UsageError(f"{path} lists {title} twice: give each its own title")
        options = [written_options(fixed | point, path.parent) for point in points]
        runs[title] = each.task(path.parent), options
    return Sweep(
        points, runs, {each.title or each.name: each.metric for each in written.benchmarks}
    )


def results_folder(file: Path) -> Path:
    return file.with_name(f"{file.stem}-results")


def run_sweep(
    sweep: Sweep, engine_for: EngineFor, folder: Path, overwrite: bool
) -> dict[str, dict[str, Any]]:
    """Each run has its own resumable results file. Returns a comparison for each benchmark."""
    _check(sweep, engine_for, folder, overwrite)
    reports = {}
    for title, (task, all_options) in sweep.runs.items():
        runs, paths = [], []
        for point, options in zip(sweep.points, all_options, strict=True):
            name = sweeps.point_name(point)
            log.info("%s: %s", title, name)
            paths.append(folder / f"{sweeps.file_stem(f'{title} {name}')}.jsonl")
            run_task(task, engine_for(options), paths[-1:], overwrite)
            runs.append(read_run(paths[-1], name))
        reports[title] = compare(runs, sweep.metrics[title]) | {
            "files": [path.name for path in paths]
        }
    _write(folder / "results.md", sweeps.markdown(sweep.points, reports))
    _write(folder / "results.json", json.dumps(reports))
    try:
        sweeps.plot(reports, folder / "results.png")
    except UsageError as error:
        log.warning("There is no plot, as %s", error)
    log.info("Wrote %s.", folder)
    return reports


def _check(sweep: Sweep, engine_for: EngineFor, folder: Path, overwrite: bool) -> None:
    """The last run's missing file is found before the first run starts."""
    for title, (task, all_options) in sweep.runs.items():
        for options in all_options:
            if not prepare(task, engine_for(options))[0].selection.has_answers:
                raise UsageError(f"{title}: a sweep needs a split that has answers")
    is_ours = any(map(Path.exists, map(journal_path, folder.glob("*.jsonl"))))
    if not (overwrite or is_ours) and (theirs := next(folder.glob("results.*"), None)):
        raise UsageError(f"{theirs} is not from a sweep: choose another folder, or add --overwrite")


def _write(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
