"""Image features, computed once for each image and kept across questions and runs."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Resampling
from safetensors.numpy import load, save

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
        missing = [picture for picture, key in keys.items() if key not in stored]
        ready: dict[str, NDArray[np.uint8]] = {}
        # Later images are decoded while the encoder works on the earlier ones.
        with ThreadPoolExecutor(_DECODING_THREADS) as threads:
            for picture, pixels in zip(missing, threads.map(self._pixels, missing), strict=True):
                if isinstance(pixels, RowError):
                    found[picture] = pixels
                else:
                    ready[keys[picture]] = pixels
                if ready and (picture is missing[-1] or len(ready) == self._encoder().batch_size):
                    stored |= self._encode(ready)
                    ready = {}
        for picture, key in keys.items():
            if key in stored:
                found[picture] = load(stored[key])["features"].astype(np.float32)
        return found

    def _pixels(self, picture: Picture) -> NDArray[np.uint8] | RowError:
        try:
            image = decode(picture.source, self._side)
        except RowError as error:
            return error
        square = (self._side, self._side)
        return np.asarray(image.resize(square, Resampling.LANCZOS, reducing_gap=3))

    def _encode(self, pixels: dict[str, NDArray[np.uint8]]) -> dict[str, bytes]:
        features = self._encoder().encode(np.stack(list(pixels.values()))).astype(np.float16)
        entries = {key: save({"features": f}) for key, f in zip(pixels, features, strict=True)}
        self._store.put(entries)
        return entries
