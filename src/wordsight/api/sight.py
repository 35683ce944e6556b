"""The `Wordsight` class: one call for each thing that a command does."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeAlias, Unpack

from PIL.Image import Image

from wordsight.api.file_calls import FileCalls
from wordsight.cases import images_to_see
from wordsight.files.codebook import read_codebook
from wordsight.files.downloads import fetched
from wordsight.files.inputs import TableOptions
from wordsight.jobs import plans, search
from wordsight.jobs.engine import Engine
from wordsight.jobs.evidence import with_words
from wordsight.jobs.job import Job
from wordsight.jobs.labels import allowed_answers, label_list
from wordsight.jobs.options import AnyPath, RunOptions, as_path, as_paths, table_options
from wordsight.jobs.rows import AnyExamples, AnyRows, held
from wordsight.records import AnswerType, ImageSource, Result, Variable

AnyImage: TypeAlias = str | Path | bytes | Image
Labels: TypeAlias = str | Iterable[str]  # a list, or "a,b,c"
Codebook: TypeAlias = AnyPath | Sequence[Variable]


class Wordsight(FileCalls):
    """Takes the commands' settings as keywords. Models load on first use.

    A model may also be an object that fits `wordsight.models.protocols`. `rows` is the path of an
    image, a folder or a table; a pandas or Polars frame; or mappings. A call that takes rows
    yields their results as they come; with `output=`, it first saves them all, resumably.
    """

    def __init__(self, **options: Any) -> None:
        self.engine = Engine(**options)
        self.settings, self.models = self.engine.settings, self.engine.models

    def use_examples(self, examples: AnyExamples) -> Self:
        """Learn from these from now on: a labelled table, folder or frame, or `Example`s."""
        self.engine.use_examples(examples)
        return self

    def describe(self, image: AnyImage) -> Result:
        return self._one(plans.describe(self.engine, [{"image": image}], TableOptions()))

    def ask(
        self,
        image: AnyImage | None,
        question: str,
        *,
        type: AnswerType | None = None,
        **columns: Any,
    ) -> Result:
        """`columns` are a table's: `choices`, `text`, `image2`, `description`, `id`."""
        row = _given(image=image, question=question, **columns)
        return self._one(plans.ask(self.engine, [row], TableOptions(), answer_type=type))

    def classify(
        self,
        image: AnyImage | None,
        labels: Labels | None = None,
        question: str = "",
        **columns: Any,
    ) -> Result:
        """With no labels, those of the examples are used."""
        row = _given(image=image, **columns)
        return self._one(plans.classify(self.engine, [row], TableOptions(), labels, question))

    def explain(self, result: Result, *images: ImageSource) -> Result:
        """The result with any words that its answer did without. Give images that have no path."""
        return with_words(result, self.engine, images)

    def describe_all(self, rows: AnyRows, **options: Unpack[RunOptions]) -> Job:
        return self._job(plans.describe(self.engine, rows, table_options(options)), options)

    def run(
        self,
        rows: AnyRows,
        questions: str | Sequence[str] = (),
        choices: Labels | None = None,
        *,
        type: AnswerType | None = None,
        **options: Unpack[RunOptions],
    ) -> Job:
        """Ask each of the questions of every row. With none, each row has its own."""
        asked = [questions] if isinstance(questions, str) else questions
        allowed = () if choices is None else allowed_answers("--choices", choices)
        plan = plans.ask(self.engine, rows, table_options(options), asked, allowed, type)
        return self._job(plan, options)

    def classify_all(
        self,
        rows: AnyRows,
        labels: Labels | None = None,
        question: str = "",
        **options: Unpack[RunOptions],
    ) -> Job:
        allowed = None if labels is None else label_list(labels)
        plan = plans.classify(self.engine, rows, table_options(options), allowed, question)
        return self._job(plan, options)

    def tag(
        self,
        rows: AnyRows,
        labels: Labels | None,
        question: str = "",
        **options: Unpack[RunOptions],
    ) -> Job:
        """Any number of labels a row. An example's answer lists those that apply, as a|b."""
        plan = plans.tag(self.engine, rows, table_options(options), labels, question)
        return self._job(plan, options)

    def code(self, rows: AnyRows, variables: Codebook, **options: Unpack[RunOptions]) -> Job:
        """One result a row, which has each variable's own in `trace.variables`."""
        plan = plans.code(self.engine, rows, table_options(options), _variables(variables))
        files = [as_path(variables)] if isinstance(variables, str | os.PathLike) else []
        return self._job(replace(plan, files=files), options)

    def find(
        self, rows: AnyRows, query: AnyImage, top: int | None = None, **options: Unpack[RunOptions]
    ) -> search.Ranking:
        """A list of the rows that best fit some words or an image, each with its `score`."""
        outputs, overwrite = as_paths(options.get("output")), options.get("overwrite", False)
        table = table_options(options)
        return search.find(self.engine, rows, query, top, table, outputs, overwrite)

    def evaluate(
        self,
        benchmark: str,
        data: AnyRows,
        *,
        split: str | None = None,
        half: str | None = None,
        folds: int | None = None,
        question: str | None = None,
        labels: Labels | None = None,
        codebook: Codebook | None = None,
        submission: AnyPath | None = None,
        on_result: Callable[[Result], object] | None = None,
        **options: Unpack[RunOptions],
    ) -> dict[str, Any]:
        """Answer a benchmark, or with "table" your own labelled rows, and score the answers."""
        from wordsight.evaluation.tasks import Task, run_task

        allowed = None if labels is None else label_list(labels)
        table = table_options(options)
        variables = _variables(codebook) if codebook else None
        task = Task(benchmark, held(data), split, half, folds, question, allowed, table, variables)
        outputs, overwrite = as_paths(options.get("output")), options.get("overwrite", False)
        official = as_path(submission) if submission else None
        return run_task(task, self.engine, outputs, overwrite, official, on_result)

    @staticmethod
    def sweep(
        file: AnyPath, *, output: AnyPath | None = None, overwrite: bool = False
    ) -> dict[str, dict[str, Any]]:
        """Evaluate every combination of a file's settings. Gives a comparison a benchmark."""
        from wordsight.evaluation.sweep_file import read_sweep, results_folder, run_sweep

        folder = as_path(output) if output else results_folder(as_path(file))
        sweep = read_sweep(as_path(file))
        return run_sweep(sweep, lambda options: Wordsight(**options).engine, folder, overwrite)

    def _job(self, plan: plans.Plan, options: RunOptions) -> Job:
        return Job(self.engine, plan).save(options.get("output"), options.get("overwrite", False))

    def _one(self, plan: plans.Plan) -> Result:
        """In this process, whatever the settings say of Ray, and with its evidence to look at."""
        (item,) = fetched(map(self.engine.described, plan.rows))
        (result,) = plan.work([item])
        if self.settings.effort == "low":
            return result
        return self.explain(result, *images_to_see(item).values())


def _variables(codebook: Codebook) -> Sequence[Variable]:
    return read_codebook(as_path(codebook)) if isinstance(codebook, str | os.PathLike) else codebook


def _given(**cells: Any) -> dict[str, Any]:
    """An image of None is left out on purpose, where a blank cell would be a missing image."""
    return {k: cell for k, cell in cells.items() if not (cell is None and k in ("image", "image2"))}
