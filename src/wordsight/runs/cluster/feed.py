"""The windows that the driver has read and the workers have not finished."""

import logging
import threading
from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

from wordsight.errors import RunStoppedError
from wordsight.records import Item
from wordsight.runs.windows import Window

log = logging.getLogger(__name__)

LOOK_AHEAD_ROWS = 10_000
MOST_TRIES = 4


class Feed:
    """Only the thread that runs `top_up` reads the input; the others wait for it."""

    def __init__(self, windows: Iterator[Window], ahead: int) -> None:
        self._windows = windows
        self._ahead = ahead
        self._open: dict[int, Window] = {}
        self._tries: Counter[int] = Counter()
        self._count = 0
        self._ended = False
        self._changed = threading.Condition()

    def top_up(self) -> None:
        """Counted from the oldest open window, whose followers' results must wait in memory."""
        while not self._ended and self._count < min(self._open, default=self._count) + self._ahead:
            if (window := next(self._windows, None)) is None:
                self.close()
                return
            with self._changed:
                self._open[self._count] = window
                self._count += 1
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()

    def has(self, number: int) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: number < self._count or self._ended)
            return number < self._count

    def items(self, number: int) -> list[Item]:
        """Ray hands a window to another worker whenever one dies, and would do so for ever."""
        items = self._open[number].items
        self._tries[number] += 1
        if self._tries[number] > MOST_TRIES:
            raise RunStoppedError(
                f"{MOST_TRIES} workers died on the rows from id {items[0].id} on. "
                "If memory ran out, the same command with fewer --workers goes on"
            )
        if self._tries[number] > 1:
            log.warning("A worker died; the rows from id %s on are being done again.", items[0].id)
        return items

    def finish(self, number: int) -> Window:
        del self._tries[number]
        return self._open.pop(number)


def by_image(items: Iterable[Item]) -> Iterator[tuple[int, Item]]:
    """Each item with its place. Those about one file come together, as in a table sorted by it."""
    groups: OrderedDict[Hashable, list[tuple[int, Item]]] = OrderedDict()
    held = 0
    for place, item in enumerate(items):
        key = item.image if isinstance(item.image, Path) else place
        groups.setdefault(key, []).append((place, item))
        held += 1
        is_bulky = not isinstance(item.image, Path | None)
        while held > (0 if is_bulky else LOOK_AHEAD_ROWS):
            _, oldest = groups.popitem(last=False)
            held -= len(oldest)
            yield from oldest
    for group in groups.values():
        yield from group
