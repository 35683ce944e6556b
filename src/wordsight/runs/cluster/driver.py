"""The driver's side of a run: Ray Data deals out the windows, and this serves the workers."""

import logging
import pickle
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import ray
import ray.data

from wordsight import release
from wordsight.errors import RunStoppedError, WordsightError
from wordsight.files.images import content_hash, identify
from wordsight.models.cached import complete_cached
from wordsight.models.loading import Models
from wordsight.models.protocols import Completion, Request
from wordsight.records import Item, Result
from wordsight.runs.cluster.connection import connected, failures_as_stops
from wordsight.runs.cluster.feed import Feed, by_image
from wordsight.runs.cluster.rpc import Line, beside_driver, serving
from wordsight.runs.cluster.serialise import pack
from wordsight.runs.cluster.sizing import WorkerPlan, plan_workers
from wordsight.runs.cluster.worker import Worker, window_numbers
from wordsight.runs.windows import Kind, Window, Work, in_order, windows

log = logging.getLogger(__name__)

WINDOWS_A_WORKER = 4


def drive(
    work: Work, items: Iterable[Item], models: Models, kind: Kind | None
) -> Generator[Result, None, None]:
    settings, parcel = models.settings, pack(work)
    with connected(str(settings.ray)), failures_as_stops():
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        plan = plan_workers(nodes, settings.workers, settings.device, settings.ray != "local")
        log.info("On Ray: %s.", plan)
        cut = windows(by_image(items), bool(plan.gpus), kind)
        with (
            closing(Feed(cut, WINDOWS_A_WORKER * plan.workers)) as feed,
            closing(_Server(models)) as server,
            serving(_services(parcel, feed, server)) as line,
            closing(_outcomes(line, plan)) as outcomes,
        ):
            yield from in_order(_finished(feed, outcomes))


def _services(parcel: bytes, feed: Feed, server: "_Server") -> dict[str, Callable[..., Any]]:
    return {
        "work": lambda: parcel,
        "has_window": feed.has,
        "window": lambda number: pack(feed.items(number)),
        "identify": identify,
        "hash": content_hash,
        "read": Path.read_bytes,
        "complete": server.complete,
        "log": cache(lambda level, text: log.log(level, "%s", text)),  # once, not once a worker
    }


class _Server:
    """One batch at a time, so that budgets and --concurrency hold for the whole cluster."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._turn = threading.Lock()
        self._stop: WordsightError | None = None

    def complete(self, role: str, requests: Sequence[Request]) -> list[Completion]:
        with self._turn:
            if not self._stop:
                try:
                    # Cached here too, so that no reply is paid for again on another node.
                    return complete_cached(getattr(self._models, role), requests)
                except RunStoppedError as error:
                    self._stop = RunStoppedError(str(error))
            raise self._stop

    def close(self) -> None:
        self._stop = self._stop or RunStoppedError("the run has ended")


def _outcomes(line: Line, plan: WorkerPlan) -> Generator[tuple[int, Any], None, None]:
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    # Ray Data counts the one seed below, and not the numbers that come of it.
    warnings.filterwarnings("ignore", "The minimum number of concurrent actors")
    seed = ray.data.from_items([0])
    context = seed.context
    context.enable_progress_bars = context.print_on_execution_start = False
    context.target_max_block_size = 1  # each number, and each window's results, go on at once
    context.execution_no_progress_timeout_s = -1  # a first window may describe every example
    numbers = seed.map_batches(window_numbers, fn_args=[line], **beside_driver())
    outcomes = numbers.map_batches(
        Worker,
        fn_constructor_args=[line, release.VERSION],
        batch_size=1,
        compute=ray.data.ActorPoolStrategy(size=plan.workers, max_tasks_in_flight_per_actor=2),
        num_cpus=plan.cores,
        num_gpus=plan.gpus,
        memory=plan.memory or None,
    )
    for batch in outcomes.iter_batches(batch_size=None, prefetch_batches=0, batch_format="pyarrow"):
        for row in batch.to_pylist():
            yield row["number"], pickle.loads(row["outcome"])


def _finished(
    feed: Feed, outcomes: Iterable[tuple[int, Any]]
) -> Iterator[tuple[Window, list[Result]]]:
    feed.top_up()
    for number, outcome in outcomes:
        if isinstance(outcome, WordsightError):
            raise outcome
        window = feed.finish(number)
        pairs = zip(outcome, window.items, strict=True)
        yield window, [replace(result, columns=item.columns) for result, item in pairs]
        feed.top_up()
