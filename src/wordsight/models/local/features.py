"""Image features, computed once for each image and kept across questions and runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Resampling
from safetensors.numpy import load, save

from wordsight.activity import note_done, working
from wordsight.errors import RowError
from wordsight.files.cache import cache_key, features_store
from wordsight.files.images import Picture, decode
from wordsight.models.local.decoding import Floats, ImageEncoder

_DECODING_THREADS = 4


class Features:
    def __init__(self, identity: str, side: int, encoder: Callable[[], ImageEncoder]) -> None:
        self._identity = identity
        self._side = side
        self._encoder = encoder
        self._store = features_store()

    def of(self, pictures: Iterable[Picture]) -> dict[Picture, Floats | RowError]:
        keys = {picture: cache_key(self._identity, picture.sha256) for picture in pictures}
        stored = self._store.get(keys.values())
        found: dict[Picture, Floats | RowError] = {}
        if missing := [picture for picture, key in keys.items() if key not in stored]:
            size = self._encoder().batch_size
            with working("vision model", len(missing)):
                for read, pixels, errors in squares(missing, self._side, Resampling.LANCZOS, size):
                    found |= errors
                    stored |= self._encode([keys[each] for each in read], pixels) if read else {}
        for picture, key in keys.items():
            if key in stored:
                found[picture] = load(stored[key])["features"].astype(np.float32)
        return found

    def _encode(self, keys: list[str], pixels: NDArray[np.uint8]) -> dict[str, bytes]:
        features = self._encoder().encode(pixels).astype(np.float16)
        entries = {key: save({"features": f}) for key, f in zip(keys, features, strict=True)}
        self._store.put(entries)
        return entries


def squares(
    pictures: Sequence[Picture], side: int, resampling: Resampling, size: int
) -> Iterator[tuple[list[Picture], NDArray[np.uint8], dict[Picture, RowError]]]:
    """Batches of the pictures that could be read, their pixels, and the others' errors.

    The next batch is decoded while the caller works on this one.
    """

    def square(picture: Picture) -> NDArray[np.uint8] | RowError:
        try:
            image = decode(picture.source, side)
        except RowError as error:
            return error
        return np.asarray(image.resize((side, side), resampling, reducing_gap=3))

    with ThreadPoolExecutor(_DECODING_THREADS) as threads:
        coming = threads.map(square, pictures[:size])
        for start in range(0, len(pictures), size):
            batch = list(zip(pictures[start : start + size], coming, strict=True))
            coming = threads.map(square, pictures[start + size : start + 2 * size])
            read = {picture: each for picture, each in batch if not isinstance(each, RowError)}
            errors = {picture: each for picture, each in batch if isinstance(each, RowError)}
            yield list(read), np.array(list(read.values()), np.uint8), errors
            note_done(len(batch))
