"""The work that is under way, for a display to show while no row finishes."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(eq=False)
class Activity:
    name: str
    total: int
    unit: str
    done: int = 0

    def __str__(self) -> str:
        if not self.total:
            return self.name
        return f"{self.name}: {min(self.done, self.total):,} of {self.total:,} {self.unit}"


_under_way: list[Activity] = []  # of every thread, oldest first
_innermost: ContextVar[Activity | None] = ContextVar("activity", default=None)


@contextmanager
def working(name: str, total: int = 0, unit: str = "images") -> Iterator[Activity]:
    """Name the work inside the block. With a `total`, count it by `note_done`."""
    activity = Activity(name, total, unit)
    token = _innermost.set(activity)
    _under_way.append(activity)
    try:
        yield activity
    finally:
        _under_way.remove(activity)
        _innermost.reset(token)


def note_done(count: int = 1) -> None:
    """Add to the count of this thread's innermost `working`, if it is in one."""
    if activity := _innermost.get():
        activity.done += count


def under_way() -> list[str]:
    """The outermost work and the innermost: what it is for, and what is being waited for."""
    now = _under_way.copy()
    by_name = {activity.name: str(activity) for activity in now[:1] + now[-1:]}
    return list(by_name.values())
