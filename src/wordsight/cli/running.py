"""Print a job's results, its estimate and its closing line."""

import dataclasses
import json
import logging
import os
import sys
from typing import TYPE_CHECKING, Any

import typer

from wordsight.cli.options import Delivery
from wordsight.files.results import to_row
from wordsight.files.tables.writing import json_line
from wordsight.records import Result
from wordsight.render.plain import file_size
from wordsight.render.terminal import render_result
from wordsight.runs.progress import duration, progress
from wordsight.runs.tally import counted

if TYPE_CHECKING:
    from wordsight.api import Wordsight
    from wordsight.jobs.estimate import Cost
    from wordsight.jobs.job import Job

log = logging.getLogger(__name__)


def make_sight(options: dict[str, Any]) -> "Wordsight":
    from wordsight import api  # here, so that --help does not wait for NumPy and Pillow

    return api.Wordsight(**options)


def deliver(job: "Job", delivery: Delivery) -> None:
    if delivery.dry_run:
        cost = job.estimate(delivery.outputs, delivery.overwrite)
        print(json.dumps(dataclasses.asdict(cost)) if delivery.json else _cost_text(cost))
        return
    if delivery.outputs:
        with job.saving(delivery.outputs, delivery.overwrite) as run:
            for result in run.results() if delivery.json or delivery.explain else ():
                _print(result, job, delivery)
        for kind, first in ("warning", job.tally.first_warning), ("error", job.tally.first_error):
            if first:
                log.warning("First %s: %s", kind, first)
    else:
        with progress(job.size) as advance:
            for result in job:
                _print(result, job, delivery)
                advance()
    log.info("%s", job.closing_line())
    raise typer.Exit(1 if job.tally.errors else 0)


def show(result: Result, explain: bool, beside_json: bool) -> None:
    stream = sys.stderr if beside_json else sys.stdout
    colour = stream.isatty() and not os.environ.get("NO_COLOR")
    print(render_result(result, explain, colour), file=stream, flush=True)


def _print(result: Result, job: "Job", delivery: Delivery) -> None:
    if delivery.explain:
        result = job.explain(result)
    if delivery.json:
        print(json_line(to_row(result)), end="", flush=True)
    if delivery.explain or not delivery.json:
        show(result, delivery.explain, delivery.json)


def _cost_text(cost: "Cost") -> str:
    spent = f", which took {counted(cost.requests_spent, 'request')}" * bool(cost.requests_spent)
    caveat = " or less: a full run sends more requests at a time" if spent else ""
    return (
        f"{counted(cost.rows, 'row')} to do, estimated from {cost.sampled_rows}{spent}:\n"
        f"  Requests  {cost.requests:,}\n"
        f"  Tokens    {cost.tokens:,}\n"
        f"  Time      {duration(cost.seconds)}{caveat}\n"
        f"  Disk      {file_size(cost.output_bytes)} of output, "
        f"{file_size(cost.cache_bytes)} of cache"
    )
