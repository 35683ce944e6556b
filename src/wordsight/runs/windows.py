"""Cut a stream of items into the batches that the pipeline takes."""

from collections.abc import Iterable, Iterator

from wordsight.models.runtimes import choose_device
from wordsight.records import Item

# Large enough to fill the models' batches, small enough that a window takes seconds on a CPU.
WINDOW_IMAGES = 32
WINDOW_ROWS = 192
CUDA_SCALE = 8


def windows(items: Iterable[Item], device: str) -> Iterator[list[Item]]:
    scale = CUDA_SCALE if choose_device(device).startswith("cuda") else 1
    window: list[Item] = []
    images = 0
    for item in items:
        needs_eyes = item.image is not None and item.description is None
        new_image = needs_eyes and not (window and _same_image(item, window[-1]))
        if len(window) == WINDOW_ROWS * scale or (new_image and images == WINDOW_IMAGES * scale):
            yield window
            window, images = [], 0
        window.append(item)
        images += new_image
    if window:
        yield window


def _same_image(one: Item, other: Item) -> bool:
    return one.image is other.image or one.image == other.image
