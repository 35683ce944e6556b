"""The matcher's vector for each image, computed once and kept by the image's content."""

from collections.abc import Iterable

import numpy as np
from PIL.Image import Resampling

from wordsight.activity import working
from wordsight.errors import RowError, UsageError
from wordsight.files.cache import Store, cache_key
from wordsight.files.images import PREPROCESSING_VERSION, Picture
from wordsight.models.local.decoding import Floats
from wordsight.models.local.features import squares
from wordsight.models.protocols import Matcher

_IMAGES_AT_ONCE = 32
# A unit vector's parts are kept as 16-bit fractions: finer than fp16, and quicker to read.
_ONE = np.iinfo(np.int16).max


def vectors_store() -> Store:
    return Store("vectors")


def image_vectors(
    matcher: Matcher, pictures: Iterable[Picture]
) -> dict[Picture, Floats | RowError]:
    """A unit vector for each picture. The source of one that is cached is not touched."""
    store = vectors_store()
    model = cache_key(matcher.identity, PREPROCESSING_VERSION)[:16]
    wanted = {model + picture.sha256: picture for picture in pictures}
    stored = store.get(wanted)
    found: dict[Picture, Floats | RowError] = {}
    missing = [picture for key, picture in wanted.items() if key not in stored]
    batches = squares(missing, matcher.side, Resampling.BILINEAR, _IMAGES_AT_ONCE)
    with working("matcher", len(missing)):
        for read, pixels, errors in batches:
            found |= errors
            rows = zip(read, matcher.embed_images(pixels) if read else (), strict=True)
            fresh = {model + picture.sha256: _packed(row, matcher.name) for picture, row in rows}
            store.put(fresh)
            stored |= fresh
    if stored:
        whole = np.frombuffer(b"".join(stored.values()), "<i2").reshape(len(stored), -1)
        vectors = np.multiply(whole, 1 / _ONE, dtype=np.float32)
        found.update(zip(map(wanted.__getitem__, stored), vectors, strict=True))
    return found


def _packed(vector: Floats, model: str) -> bytes:
    if not abs(np.linalg.norm(vector) - 1) < 0.02:
        raise UsageError(f"{model} gave a vector whose length is not 1")
    return np.rint(np.clip(vector, -1, 1) * _ONE).astype("<i2").tobytes()
