"""Cut a stream of items into the batches that the pipeline takes, and put the results in order."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from wordsight.cases import images_to_see
from wordsight.models.local.runtimes import choose_device
from wordsight.records import Item, Result

# Large enough to fill the models' batches, small enough that a window takes seconds on a CPU.
WINDOW_IMAGES = 32
WINDOW_ROWS = 192
MOST_ROWS = 4 * WINDOW_ROWS  # not even one image's rows stay together past this
CUDA_SCALE = 8

Work: TypeAlias = Callable[[Sequence[Item]], list[Result]]  # one result an item, in order
Kind: TypeAlias = Callable[[Item], Hashable]  # items of different kinds never share a window


@dataclass
class Window:
    places: list[int] = field(default_factory=list)  # in the input, from 0
    items: list[Item] = field(default_factory=list)
    images: int = 0

    def add(self, place: int, item: Item) -> None:
        self.images += 0 if self._continues(item) else len(images_to_see(item))
        self.places.append(place)
        self.items.append(item)

    def has_room(self, item: Item, scale: int) -> bool:
        if self._continues(item):
            return len(self.items) < MOST_ROWS * scale
        images = self.images + len(images_to_see(item))
        return len(self.items) < WINDOW_ROWS * scale and images <= WINDOW_IMAGES * scale

    def _continues(self, item: Item) -> bool:
        images = images_to_see(item)
        return bool(images and self.items) and images == images_to_see(self.items[-1])


def run_here(work: Work, items: Iterable[Item], device: str, kind: Kind | None) -> Iterator[Result]:
    cut = windows(enumerate(items), choose_device(device).startswith("cuda"), kind)
    yield from in_order((window, work(window.items)) for window in cut)


def windows(
    placed: Iterable[tuple[int, Item]], on_gpu: bool, kind: Kind | None
) -> Iterator[Window]:
    filling: dict[Hashable, Window] = {}
    for place, item in placed:
        key = kind and kind(item)
        if key in filling and not filling[key].has_room(item, CUDA_SCALE if on_gpu else 1):
            yield filling.pop(key)
        filling.setdefault(key, Window()).add(place, item)
    yield from filling.values()


def in_order(done: Iterable[tuple[Window, list[Result]]]) -> Iterator[Result]:
    early: dict[int, Result] = {}
    due = 0
    for window, results in done:
        early.update(zip(window.places, results, strict=True))
        while due in early:
            yield early.pop(due)
            due += 1
