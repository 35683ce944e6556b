"""Rows done, time left and the work under way, on standard error: a bar, or lines in a log."""

import logging
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from wordsight.activity import under_way

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 1.7
# Nobody watches a log for longer than this, and a night of such lines would bury its messages.
WATCHED_SECONDS = 600
SECONDS_BETWEEN_LATE_LINES = 30
_BURST_SECONDS = 1  # a window's rows come all at once


class _Burst(NamedTuple):
    time: float
    worked: int  # rows so far, with this burst's


class Pace:
    def __init__(self, total: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.total = total
        self.done = 0
        self._clock = clock
        self._start = clock()
        self._bursts: deque[_Burst] = deque()
        self._lock = threading.Lock()

    @property
    def elapsed(self) -> float:
        return self._clock() - self._start

    def advance(self, reused: bool = False, rows: int = 1) -> None:
        self.done += rows
        if reused:  # rows of an earlier run cost nothing, and would flatter the rate
            return
        now, bursts = self.elapsed, self._bursts
        with self._lock:
            worked = bursts[-1].worked + rows if bursts else rows
            is_same = bursts and now - bursts[-1].time < _BURST_SECONDS
            bursts.append(_Burst(bursts.pop().time if is_same else now, worked))
            # The rate is that of the run's later half, which has no loading and no fitting in it.
            while len(bursts) > 2 and bursts[1].time < now / 2:
                bursts.popleft()

    def __str__(self) -> str:
        rows = [f"{self.done:,}/{self.total:,} rows", *self._forecast()] if self.total else []
        return "; ".join(filter(None, [", ".join(rows), *under_way()]))

    def _forecast(self) -> list[str]:
        with self._lock:
            if len(self._bursts) < 2:
                return []
            first, previous, last = self._bursts[0], self._bursts[-2], self._bursts[-1]
        each = (last.time - first.time) / (last.worked - first.worked)
        rate = f"{each:.1f} s a row" if each > 1 else f"{1 / each:,.1f} rows/s"
        # The clock runs down through one window, and stops if that window is late.
        spent = min(self.elapsed - last.time, last.time - previous.time)
        left = (self.total - self.done) * each - spent
        return [rate, f"{duration(left)} left"] if left >= 1 else [rate]


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}"


@contextmanager
def progress(total: int) -> Iterator[Callable[..., None]]:
    """Yields a function to call after each row, with True if the row was already done.

    With a total of 0, only the work under way is shown.
    """
    pace = Pace(total)
    with _bar(pace) if sys.stderr.isatty() else _lines(pace):
        yield pace.advance


@contextmanager
def _lines(pace: Pace) -> Iterator[None]:
    finished = threading.Event()

    def report() -> None:
        wait = SECONDS_BETWEEN_LINES
        while not finished.wait(wait):
            log.info("%s", f"{duration(pace.elapsed)} {pace}".strip())
            if pace.elapsed > WATCHED_SECONDS:
                wait = SECONDS_BETWEEN_LATE_LINES

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        finished.set()
        reporter.join()  # so that no line comes after the closing one


@contextmanager
def _bar(pace: Pace) -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    def draw() -> Table:
        line = Table.grid(padding=(0, 1))
        bar = ProgressBar(pace.total or None, pace.done, width=16)
        line.add_row(duration(pace.elapsed), bar, str(pace))
        return line

    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    bar = Live(
        get_renderable=draw,
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),  # results that are piped must stay on standard output
    )
    with bar if console.is_interactive else _lines(pace):  # a dumb terminal cannot redraw
        yield
