"""Models that take an image and no prompt: detectors, classifiers and text readers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeAlias, TypeVar

from PIL.Image import Image, Resampling
from pydantic import TypeAdapter

from wordsight.activity import note_done, working
from wordsight.errors import RowError
from wordsight.files.cache import cache_key, replies_store
from wordsight.files.images import PREPROCESSING_VERSION, Picture, decode
from wordsight.records import Box

# Raise this when a change alters what a finder reports.
FINDINGS_VERSION = 3
LOWEST_SCORE = 0.5  # of an object that a detector reports
_LONGEST_RATIO = 8
_SHORTEST_SIDE = 32

Found = TypeVar("Found")


@dataclass(frozen=True, slots=True)
class Finding:
    label: str
    score: float
    box: Box = (0, 0, 1, 1)


Look: TypeAlias = Callable[[Image], list[Finding]]


@dataclass(frozen=True)
class Finder(Generic[Found]):
    """Building one loads nothing: a cached run needs only its identity."""

    name: str
    identity: str
    load: Callable[[], Callable[[Image], Found]]
    side: int  # it gains nothing from an image whose shorter side is longer than this
    finds: type[Found]

    def find(self, pictures: Iterable[Picture]) -> dict[Picture, Found | RowError]:
        store = replies_store()
        versions = (FINDINGS_VERSION, PREPROCESSING_VERSION)
        keys = {each: cache_key(self.identity, versions, each.sha256) for each in pictures}
        stored = store.get(keys.values())
        found: dict[Picture, Found | RowError] = {}
        with working(self.name, len(keys)):
            for picture, key in keys.items():
                try:
                    if key not in stored:
                        findings = self._look(decode(picture.source, self.side))
                        stored[key] = self._json.dump_json(findings)
                        store.put({key: stored[key]})
                    found[picture] = self._json.validate_json(stored[key])
                except RowError as error:
                    found[picture] = error
                note_done()
        return found

    @cached_property
    def _look(self) -> Callable[[Image], Found]:
        return self.load()

    @cached_property
    def _json(self) -> TypeAdapter[Found]:
        return TypeAdapter(self.finds)


Spotter: TypeAlias = Finder[list[Finding]]


def plain_ground(image: Image) -> float:
    """The share of the image that has its commonest tone, or nearly."""
    counts = image.resize((64, 64), Resampling.NEAREST).convert("L").histogram()
    return max(sum(counts[darkest : darkest + 24]) for darkest in range(0, 256, 8)) / 64**2


def proportioned(image: Image) -> Image:
    """Processors scale the shorter side up, and take a side of 1 or 3 for the colours."""
    least = max(max(image.size) // _LONGEST_RATIO, _SHORTEST_SIDE)
    return image.resize((max(image.width, least), max(image.height, least)))


def share_inside(box: Box, other: Box) -> float:
    """How much of `box` lies within `other`."""
    width = min(box[2], other[2]) - max(box[0], other[0])
    height = min(box[3], other[3]) - max(box[1], other[1])
    if width <= 0 or height <= 0:
        return 0.0
    return width * height / ((box[2] - box[0]) * (box[3] - box[1]))
