"""What only its pixels tell about an image, noted while they are decoded for a model anyway."""

import json
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass

from PIL import Image

from wordsight.errors import RowError
from wordsight.files.cache import cache_key, replies_store
from wordsight.files.images.identity import Picture, content_hash
from wordsight.files.images.pixels import PREPROCESSING_VERSION, read_pixels
from wordsight.files.images.tones import is_blank
from wordsight.records import ImageSource

_MOST_REMEMBERED = 8192  # several windows
_SIDE = 224


@dataclass(frozen=True, slots=True)
class Sighting:
    frame: int  # the one that the models get, from 0
    is_blank: bool


_recent: dict[str, Sighting] = {}  # by content hash, oldest first
_lock = threading.Lock()


def decode(source: ImageSource, side: int) -> Image.Image:
    """Upright RGB pixels. A large image is reduced, to a shorter side of at least `side`."""
    image, frame = read_pixels(source, side)
    if not isinstance(source, Image.Image):  # whose hash would cost more than looking again
        sha256, sighting = content_hash(source), Sighting(frame, is_blank(image))
        with _lock:
            _recent[sha256] = sighting
            if len(_recent) > _MOST_REMEMBERED:
                del _recent[next(iter(_recent))]
    return image


def sightings(pictures: Iterable[Picture]) -> dict[Picture, Sighting]:
    """Call it after the models: it decodes only what none of them has, in this run or any before.

    A picture that cannot be decoded is left out.
    """
    keys = {each: cache_key("sighting", PREPROCESSING_VERSION, each.sha256) for each in pictures}
    if not keys:
        return {}
    store = replies_store()
    stored = store.get(keys.values())
    fresh = {}
    for picture, key in keys.items():
        if key not in stored:
            with suppress(RowError):
                sighting = _recent.get(picture.sha256) or _look(picture.source)
                fresh[key] = json.dumps(astuple(sighting)).encode()
    store.put(fresh)
    stored |= fresh
    return {each: Sighting(*json.loads(stored[key])) for each, key in keys.items() if key in stored}


def _look(source: ImageSource) -> Sighting:
    image, frame = read_pixels(source, _SIDE)
    return Sighting(frame, is_blank(image))
