"""One evaluation, from its options to its files and summary."""

import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wordsight.errors import UsageError
from wordsight.evaluation import DEFAULT_FOLDS
from wordsight.evaluation.datasets.catalogue import Selection, load, select
from wordsight.evaluation.datasets.table import OwnTable, table_split
from wordsight.evaluation.own_data import codebook_split, labelled_rows
from wordsight.evaluation.runner import Evaluation
from wordsight.files.atomic import replacing
from wordsight.files.inputs import TableOptions
from wordsight.jobs.engine import Engine
from wordsight.records import Item, Result, Trace, Variable
from wordsight.runs.fingerprints import asked_of_rows, revisions, run_setup
from wordsight.runs.outputs import check_names
from wordsight.runs.progress import progress
from wordsight.runs.resume import ResumableRun
from wordsight.settings import Settings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    """What to answer, as against the settings, which say how."""

    benchmark: str
    data: Any  # a path; for a table, anything that `held` gives
    split: str | None = None
    half: str | None = None
    folds: int | None = None
    question: str | None = None
    labels: tuple[str, ...] | None = None
    table: TableOptions = field(default_factory=TableOptions)
    codebook: Sequence[Variable] | None = None

    def select(self, seed: int, examples: Path | list[Item] | None = None) -> Selection:
        """`examples` are a codebook's, besides the data's own codes."""
        if self.benchmark != OwnTable.name:
            for name in ("folds", "question", "labels", "codebook"):
                if getattr(self, name) is not None:
                    raise UsageError(f"--{name} is for eval table; {self.benchmark} has its own")
            if not isinstance(self.data, Path):
                raise UsageError(f"the data of {self.benchmark} must be its folder")
            return load(self.benchmark, self.data, self.split, self.half, self.table.limit)
        if self.split:
            raise UsageError("a table has no splits: use --folds or --half")
        folds = self.folds or DEFAULT_FOLDS
        if not self.codebook:
            rows = labelled_rows(self.data, self.table, self.question, self.labels)
            split = table_split(rows, folds, seed)
            return select(OwnTable(), "", split, self.half, self.table.limit)
        if self.question or self.labels:
            raise UsageError("a codebook has its own questions: drop --labels and --question")
        split = codebook_split(self.data, self.table, self.codebook, examples, folds, seed)
        return select(OwnTable(), "", split, self.half, None)


def run_task(
    task: Task,
    engine: Engine,
    outputs: Sequence[Path] = (),
    overwrite: bool = False,
    submission: Path | None = None,
    on_result: Callable[[Result], object] | None = None,
) -> dict[str, Any]:
    check_names(outputs, [task.data] * isinstance(task.data, Path) + engine.files, overwrite)
    evaluation, setup = prepare(task, engine)
    submission = _submission_path(evaluation.selection, submission, outputs, overwrite)
    run = None
    if outputs:
        run = ResumableRun(
            outputs,
            setup(),
            overwrite=overwrite,
            by_id=True,
            revisions=lambda: revisions(engine.models.identities()),
        )
    results = []
    for result in _results(evaluation, run, bool(task.table.limit)):
        if on_result:
            on_result(result)
        results.append(replace(result, trace=Trace()))  # traces would fill the memory
    if failed := next((result for result in results if result.error), None):
        log.warning("First error, id %s: %s", failed.id, failed.error)
    summary = evaluation.summary(results)
    if submission:
        with replacing(submission) as draft:
            draft.write_text(evaluation.submission(results), encoding="utf-8")
        summary["submission"] = str(submission)
    return summary


def prepare(task: Task, engine: Engine) -> tuple[Evaluation, Callable[[], dict[str, Any]]]:
    """Check the data without a model. Also returns what gives the run's setup, which is slow."""
    settings, given = engine.settings, engine.given_examples
    # A table's own rows are examples only across folds.
    are_files = isinstance(given, Path) and isinstance(task.data, Path)
    has_others = engine.has_examples and not (are_files and given.resolve() == task.data.resolve())
    coded = engine.coded_examples(task.table) if task.codebook and has_others else None
    selection = task.select(settings.seed, coded)
    engine.check_labels(task.labels or ())
    questions = {case.item.question for case in selection.cases}
    own = []
    if has_others and not task.codebook:
        own = engine.examples(task.table, questions.pop() if len(questions) == 1 else "")
    train = not own and _wants_training(settings, selection.benchmark.learns)
    evaluation = Evaluation(selection, engine, own, train)

    def setup() -> dict[str, Any]:
        examples = itertools.chain(own, *evaluation.examples.values())
        part = {"benchmark": task.benchmark, "split": selection.split_name, "half": task.half}
        asked = asked_of_rows(
            [task.question] if task.question else (), task.labels or (), task.codebook or ()
        )
        return part | asked | run_setup(settings, examples)

    return evaluation, setup


def _wants_training(settings: Settings, by_default: bool) -> bool:
    """`--shots 0` is a run with no examples at all, unless `--calibrate` asks for them."""
    by_default &= settings.shots is None
    shows = settings.parts.llm_answers and bool(settings.shots or by_default)
    calibrates = by_default if settings.calibrate is None else bool(settings.calibrate)
    return shows or (calibrates and settings.decode == "score")


def _results(evaluation: Evaluation, run: ResumableRun | None, limited: bool) -> Iterator[Result]:
    items = evaluation.items
    if not run:
        with progress(len(items)) as advance:
            for result in evaluation.answer(items):
                advance()
                yield evaluation.grade(result)
        return
    with run:
        run.check_rows(items, len(items), limited)
        with progress(len(items)) as advance:
            run.complete(items, evaluation.answer, advance, finish=evaluation.grade)
        yield from run.results()


def _submission_path(
    selection: Selection, wanted: Path | None, outputs: Sequence[Path], overwrite: bool
) -> Path | None:
    """A split with no answers gets a submission file even if none was asked for."""
    benchmark = selection.benchmark
    if wanted:
        if isinstance(benchmark, OwnTable):
            raise UsageError("a table has no submission format: use -o")
        if wanted.resolve() in [path.resolve() for path in outputs]:
            raise UsageError(f"{wanted} cannot hold both the results and the submission")
        if wanted.is_dir() or (wanted.exists() and not overwrite):
            raise UsageError(f"{wanted} exists: name another file, or add --overwrite")
    if wanted or selection.has_answers:
        return wanted
    folder = outputs[0].parent if outputs else Path()
    stem = f"{benchmark.name}-{selection.split_name}-submission"
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (folder / f"{stem}{ending}{benchmark.submission_suffix}" for ending in endings)
    return next(path for path in paths if not path.exists())
