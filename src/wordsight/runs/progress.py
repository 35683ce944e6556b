"""Rate and time left, on standard error: a bar in a terminal, a line now and then in a log."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 30


class _Pace:
    def __init__(self, total: int) -> None:
        self.total = total
        self.done = 0
        self._worked = 0  # rows taken from an earlier run cost nothing, and would flatter the rate
        self._start = self._last = time.monotonic()

    def advance(self, reused: bool) -> None:
        self.done += 1
        if not reused:
            self._worked += 1
            self._last = time.monotonic()

    def __str__(self) -> str:
        count = f"{self.done:,}/{self.total:,} rows"
        if not self._worked:
            return count
        each = max((self._last - self._start) / self._worked, 1e-6)
        rate = f"{each:.1f} s a row" if each > 1 else f"{1 / each:,.1f} rows/s"
        return f"{count}, {rate}, {duration((self.total - self.done) * each)} left"


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}"


@contextmanager
def progress(total: int) -> Iterator[Callable[..., None]]:
    """Yields a function to call after each row, with True if the row was already done."""
    pace = _Pace(total)
    display = _bar(pace) if sys.stderr.isatty() else _lines(pace)
    with display as show:

        def advance(reused: bool = False) -> None:
            pace.advance(reused)
            show()

        yield advance


@contextmanager
def _lines(pace: _Pace) -> Iterator[Callable[[], None]]:
    # On a clock, not on a row: rows come in bursts, and a burst's first would bear all its time.
    finished = threading.Event()

    def report() -> None:
        while not finished.wait(SECONDS_BETWEEN_LINES):
            log.info("%s", pace)

    threading.Thread(target=report, daemon=True).start()
    try:
        yield lambda: None
    finally:
        finished.set()


@contextmanager
def _bar(pace: _Pace) -> Iterator[Callable[[], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    with Progress(
        SpinnerColumn(),
        TimeElapsedColumn(),
        BarColumn(bar_width=24),
        "{task.fields[pace]}",
        console=Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=sys.stdout.isatty(),  # results that are piped must stay on standard output
    ) as bar:
        task = bar.add_task("", total=pace.total, pace=pace)
        yield lambda: bar.update(task, completed=pace.done)
