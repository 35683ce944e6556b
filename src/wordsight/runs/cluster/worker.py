"""What runs in Ray's processes: a source of window numbers, and the actors that work on them."""

import itertools
import logging
import pickle
from collections.abc import Iterator
from functools import cached_property
from typing import Any, TypeAlias

import ray

from wordsight import release
from wordsight.errors import UsageError, WordsightError
from wordsight.runs.cluster.rpc import Line
from wordsight.runs.cluster.serialise import unpack
from wordsight.runs.windows import Work

Batch: TypeAlias = dict[str, Any]  # Ray Data's: one row here


def window_numbers(_: Batch, line: Line) -> Iterator[Batch]:
    """Numbers, not rows, so that Ray may do this again after a failure and get the same."""
    for number in itertools.count():
        if not line.call("has_window", number):
            return
        yield {"number": [number]}


class Worker:
    """Models load in the first window, and stay."""

    def __init__(self, line: Line, drivers_version: str) -> None:
        self._line = line
        self._drivers_version = drivers_version
        log = logging.getLogger("wordsight")
        log.addHandler(_ToDriver(line))
        log.setLevel(logging.INFO)

    def __call__(self, batch: Batch) -> Batch:
        number = int(batch["number"][0])
        outcome: object
        try:
            outcome = self._work(unpack(self._line.call("window", number), self._line))
        except WordsightError as error:  # for the user to read, not for Ray to try again
            outcome = error
        return {"number": [number], "outcome": [pickle.dumps(outcome)]}

    @cached_property
    def _work(self) -> Work:
        if (own := release.VERSION) != self._drivers_version:
            node = ray.util.get_node_ip_address()
            raise UsageError(f"the node {node} has wordsight {own}, not {self._drivers_version}")
        work: Work = unpack(self._line.call("work"), self._line)
        return work


class _ToDriver(logging.Handler):
    def __init__(self, line: Line) -> None:
        super().__init__()
        self._line = line

    def emit(self, record: logging.LogRecord) -> None:
        self._line.call("log", record.levelno, record.getMessage())
