"""Rows and the work to do on them: check the input, then stream, save or estimate the results."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from wordsight.cases import images_to_see
from wordsight.errors import UsageError
from wordsight.files.results import flagged, one_per_question
from wordsight.files.tables.writing import check_room
from wordsight.jobs import estimate as costs
from wordsight.jobs.collection import after_survey
from wordsight.jobs.engine import Engine
from wordsight.jobs.evidence import with_words
from wordsight.jobs.options import Outputs, as_paths
from wordsight.jobs.plans import Plan
from wordsight.records import Item, Result
from wordsight.runs.fingerprints import revisions, run_setup
from wordsight.runs.journal import journal_path
from wordsight.runs.outputs import check_names
from wordsight.runs.progress import progress
from wordsight.runs.resume import Answerer, ResumableRun
from wordsight.runs.tally import Tally, counted
from wordsight.runs.windows import run_here

log = logging.getLogger(__name__)


class Job(Iterator[Result]):
    """Yields a result for each row, in order. Unless it was saved, it works as they are taken."""

    def __init__(self, engine: Engine, plan: Plan) -> None:
        self._engine, self._plan = engine, plan
        self.tally = Tally()  # of the results so far
        self._results: Iterator[Result] | None = None
        self._is_saved = False

    def __next__(self) -> Result:
        if self._results is None:
            self._results = self._streamed()
        result = next(self._results)
        if not self._is_saved:
            self.tally.add(result)
        return result

    def close(self) -> None:
        """Give up the remaining rows, and any Ray workers. Dropping the job does so too."""
        self._results = iter(())

    @cached_property
    def size(self) -> int:
        """Reads the whole input once, so that a fault in its last line costs no model time."""
        self._plan.rows.hold()
        rows = undescribed = 0
        for item in self._items():
            rows += 1
            undescribed += bool(images_to_see(item))
        source = self._plan.rows.source
        if source and not rows:
            raise UsageError(f"{source.path} has no {'rows' if source.table else 'images'}")
        if source and source.table:
            used = ", ".join(f"{role}={column}" for role, column in source.roles.items())
            others = [name for name in source.table.columns if name not in source.roles.values()]
            passed = f"; passed through: {', '.join(others)}" if others else ""
            log.info("%s from %s. Columns: %s%s.", counted(rows, "row"), source.path, used, passed)
        if (words := self._engine.descriptions) and undescribed:
            log.warning("%s: no entry fits %s.", words.path, counted(undescribed, "row"))
        return rows

    def explain(self, result: Result) -> Result:
        return with_words(result, self._engine)

    def closing_line(self) -> str:
        verb = "described" if self._plan.task == "describe" else "answered"
        return self.tally.summary(self._plan.rows.skipped, verb)

    def save(self, output: Outputs, overwrite: bool = False) -> Self:
        """Do every row that the files lack, now. With no file, this does nothing."""
        if outputs := as_paths(output):
            with self.saving(outputs, overwrite) as run:
                self._results, self._is_saved = run.results(held=True), True
            if not self._plan.rows.source:  # the journal has their cells only as JSON
                pairs = zip(self._results, [item.columns for item in self._plan.rows], strict=True)
                self._results = (replace(result, columns=cells) for result, cells in pairs)
        return self

    @contextmanager
    def saving(self, outputs: Sequence[Path], overwrite: bool) -> Iterator[ResumableRun]:
        """Gives the finished run, whose results can be read without holding them in memory."""
        self._check(outputs, overwrite)
        if not self.size:
            raise UsageError("there are no rows to save")
        engine = self._engine
        finish = partial(flagged, min_confidence=engine.settings.min_confidence)
        with self._resumable(outputs, overwrite) as run:
            run.check_rows(self._items(), self.size, bool(self._plan.rows.options.limit))
            with progress(self.size) as advance:
                self.tally = run.complete(self._items(), self._answerer(run), advance, finish)
            yield run
        log.info("Wrote %s.", ", ".join(map(str, outputs)))

    def estimate(self, output: Outputs = None, overwrite: bool = False) -> costs.Cost:
        """What the rows that are still to do would cost, from a few that this process times."""
        outputs, engine = as_paths(output), self._engine
        self._check(outputs, overwrite)
        budget = engine.models.budget  # a server's own count

        def spending(results: Sequence[Result]) -> tuple[int, int]:
            if budget:
                return budget.requests, budget.tokens
            traces = [result.trace for result in one_per_question(results)]
            calls = [c for t in traces for c in t.calls if c.model == t.models.get("llm")]
            texts = [text for c in calls for text in (c.prompt, *(r.text for r in c.replies))]
            return len(calls), sum(engine.models.llm.count_tokens(text) for text in texts)

        size = costs.SERVER_SAMPLE_ROWS if budget else costs.LOCAL_SAMPLE_ROWS
        rows, sample = self._still_to_do(outputs, overwrite, size)
        answer = partial(run_here, self._plan.work, device=engine.settings.device, kind=None)
        suffixes = sorted({output.suffix for output in outputs})
        cost = costs.estimate(sample, rows, answer, spending, suffixes)
        return replace(cost, requests_spent=budget.requests if budget else 0)

    def _items(self) -> Iterable[Item]:
        return map(self._engine.described, self._plan.rows)

    def _streamed(self) -> Iterator[Result]:
        """It must not refer to the job, or a half-read run would outlive it."""
        if self._plan.rows.source:
            _ = self.size  # checks the whole file first
        return iter(self._answerer(None)(self._items()))

    def _answerer(self, run: ResumableRun | None) -> Answerer:
        engine, plan = self._engine, self._plan
        learners = plan.learners if plan.rows.can_be_read_again else ()
        all_rows = partial(map, engine.described, plan.rows)
        return partial(after_survey, partial(engine.in_windows, plan.work), learners, all_rows, run)

    def _check(self, outputs: Sequence[Path], overwrite: bool) -> None:
        source = self._plan.rows.source
        inputs = [*self._engine.files, *self._plan.files, *([source.path] if source else [])]
        check_names(outputs, inputs, overwrite)
        for output in outputs:
            check_room(output.suffix, self.size)

    def _resumable(self, outputs: Sequence[Path], overwrite: bool) -> ResumableRun:
        engine, plan = self._engine, self._plan
        return ResumableRun(
            outputs,
            {**run_setup(engine.settings, plan.examples, plan.task), **plan.asked},
            overwrite=overwrite,
            revisions=lambda: revisions(engine.models.identities(), plan.task),
        )

    def _still_to_do(
        self, outputs: Sequence[Path], overwrite: bool, size: int
    ) -> tuple[int, list[Item]]:
        rows = self.size
        if not any(output.exists() or journal_path(output).exists() for output in outputs):
            return rows, costs.spread_sample(self._items(), rows, size)
        with self._resumable(outputs, overwrite) as run:
            rows = sum(1 for _ in run.missing(self._items()))
            return rows, costs.spread_sample(run.missing(self._items()), rows, size)
