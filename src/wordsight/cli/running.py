"""One run of `describe`, `ask` or `classify`: check the input, answer it, deliver the results."""

import dataclasses
import json
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from wordsight.cases import images_to_see
from wordsight.cli.options import Delivery, Form, files_among
from wordsight.cli.planning import make_plan, model_identities
from wordsight.errors import UsageError
from wordsight.files.inputs import Source
from wordsight.files.results import one_per_question, to_row
from wordsight.files.tables.writing import check_room, json_line
from wordsight.records import Item, Result
from wordsight.render.plain import file_size
from wordsight.render.terminal import render_result
from wordsight.runs import estimate
from wordsight.runs.fingerprints import run_setup
from wordsight.runs.journal import journal_path
from wordsight.runs.outputs import check_names
from wordsight.runs.progress import duration, progress
from wordsight.runs.resume import ResumableRun
from wordsight.runs.tally import Tally, counted

log = logging.getLogger(__name__)


class Job:
    def __init__(
        self, form: Form, source: Source, delivery: Delivery, options: dict[str, Any]
    ) -> None:
        self.task, self.source, self.delivery = form.task, source, delivery
        self.inputs = [source.path, *filter(None, [form.codebook]), *files_among(options)]
        check_names(delivery.outputs, self.inputs, delivery.overwrite)
        if delivery.dry_run:  # a few rows, which this process times
            options = options | {"ray": None, "workers": None}
        self.plan = make_plan(form, source, options)
        self.sight, self.answer = self.plan.sight, self.plan.answer
        self.rows = self.undescribed = 0

    def run(self) -> int:
        """Returns the exit status."""
        self._survey()
        for labels in self.plan.label_sets:
            self.sight.check_labels(labels)
        identities = model_identities(self.sight, bool(self.undescribed), self.task)
        if self.delivery.dry_run:
            self._estimate(identities)
            return 0
        tally = self._save(identities) if self.delivery.outputs else self._print()
        if tally.first_error and self.delivery.outputs:
            log.warning("First error: %s", tally.first_error)
        verb = "described" if self.task == "describe" else "answered"
        log.info("%s", tally.summary(self.source.skipped, verb))
        return 1 if tally.errors else 0

    def _items(self) -> Iterator[Item]:
        words = self.sight.descriptions
        return map(words.apply, self.source) if words else iter(self.source)

    def _survey(self) -> None:
        """Read the whole input once, so that a fault in its last line costs no model time."""
        for item in self._items():
            self.rows += 1
            self.undescribed += bool(images_to_see(item))
        path, roles = self.source.path, self.source.roles
        if not self.rows:
            raise UsageError(f"{path} has no {'rows' if self.source.table else 'images'}")
        for output in self.delivery.outputs:
            check_room(output.suffix, self.rows)
        if self.source.table:
            used = ", ".join(f"{role}={column}" for role, column in roles.items())
            others = [name for name in self.source.table.columns if name not in roles.values()]
            passed = f"; passed through: {', '.join(others)}" if others else ""
            log.info("%s from %s. Columns: %s%s.", counted(self.rows, "row"), path, used, passed)
        if self.sight.descriptions and self.undescribed:
            lacking = counted(self.undescribed, "row")
            log.warning("%s: no entry fits %s.", self.sight.descriptions.path, lacking)

    def _resumable(self, identities: dict[str, str]) -> ResumableRun:
        setup = run_setup(self.sight.settings, identities, self.plan.examples, self.task)
        setup |= self.plan.asked
        return ResumableRun(self.delivery.outputs, setup, self.inputs, self.delivery.overwrite)

    def _save(self, identities: dict[str, str]) -> Tally:
        with self._resumable(identities) as run:
            run.check_rows(self._items(), self.rows, bool(self.source.options.limit))
            with progress(self.rows) as advance:
                tally = run.complete(self._items(), self.answer, advance)
            if self.delivery.json or self.delivery.explain:
                for result in run.results():
                    self._show(result)
        log.info("Wrote %s.", ", ".join(map(str, self.delivery.outputs)))
        return tally

    def _print(self) -> Tally:
        tally = Tally()
        with progress(self.rows) as advance:
            for result in self.answer(self._items()):
                self._show(result)
                tally.add(result)
                advance()
        return tally

    def _show(self, result: Result) -> None:
        as_json, explain = self.delivery.json, self.delivery.explain
        if as_json:
            print(json_line(to_row(result)), end="", flush=True)
        if explain or not as_json:
            stream = sys.stderr if as_json else sys.stdout
            colour = stream.isatty() and not os.environ.get("NO_COLOR")
            print(render_result(result, explain, colour), file=stream, flush=True)

    def _estimate(self, identities: dict[str, str]) -> None:
        llm = self.sight.models.llm if "llm" in identities else None
        budget = getattr(llm, "budget", None)  # a server's own count

        def spending(results: Sequence[Result]) -> tuple[int, int]:
            if budget:
                return budget.requests, budget.tokens
            if not llm:
                return 0, 0
            calls = [
                c for r in one_per_question(results) for c in r.trace.calls if c.model == llm.name
            ]
            texts = [text for c in calls for text in (c.prompt, *(r.text for r in c.replies))]
            return len(calls), sum(map(llm.count_tokens, texts))

        size = estimate.SERVER_SAMPLE_ROWS if budget else estimate.LOCAL_SAMPLE_ROWS
        rows, sample = self._still_to_do(identities, size)
        suffixes = sorted({output.suffix for output in self.delivery.outputs})
        cost = estimate.estimate(sample, rows, self.answer, spending, suffixes)
        spent = budget.requests if budget else 0
        if self.delivery.json:
            print(json.dumps(dataclasses.asdict(cost) | {"requests_spent": spent}))
        else:
            print(_estimate_text(cost, spent))

    def _still_to_do(self, identities: dict[str, str], size: int) -> tuple[int, list[Item]]:
        outputs = self.delivery.outputs
        if not any(output.exists() or journal_path(output).exists() for output in outputs):
            return self.rows, estimate.spread_sample(self._items(), self.rows, size)
        with self._resumable(identities) as run:
            rows = sum(1 for _ in run.missing(self._items()))
            return rows, estimate.spread_sample(run.missing(self._items()), rows, size)


def _estimate_text(cost: estimate.Estimate, requests_spent: int) -> str:
    spent = f", which took {counted(requests_spent, 'request')}" if requests_spent else ""
    caveat = " or less: a full run sends more requests at a time" if requests_spent else ""
    return (
        f"{counted(cost.rows, 'row')} to do, estimated from {cost.sampled_rows}{spent}:\n"
        f"  LLM requests  {cost.requests:,}\n"
        f"  LLM tokens    {cost.tokens:,}\n"
        f"  Time          {duration(cost.seconds)}{caveat}\n"
        f"  Disk          {file_size(cost.output_bytes)} of output, "
        f"{file_size(cost.cache_bytes)} of cache"
    )
