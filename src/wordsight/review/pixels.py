"""Know a picture by its pixels, which stay the same when a keyword is written into its file."""

import hashlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wordsight.errors import RowError
from wordsight.files.cache import cache_key, replies_store
from wordsight.files.images import content_hash, decode

# A large JPEG is decoded at a fraction of its size, which is quick and still shows any edit.
_SIDE = 256
_THREADS = 4


def pixel_hashes(images: Mapping[str, Path | bytes | None]) -> dict[str, str]:
    """By the hash of each file's bytes. One that was hashed before need not be at hand."""
    store = replies_store()
    keys = {sha256: cache_key("pixels", sha256) for sha256 in images}
    kept = store.get(keys.values())
    new = [sha256 for sha256, key in keys.items() if key not in kept]
    with ThreadPoolExecutor(_THREADS) as pool:
        hashes = pool.map(_pixel_hash, new, map(images.get, new))
        made = {keys[sha256]: found for sha256, found in zip(new, hashes, strict=True) if found}
    store.put(made)
    kept |= made
    return {sha256: kept[key].hex() for sha256, key in keys.items() if key in kept}


def _pixel_hash(sha256: str, source: Path | bytes | None) -> bytes | None:
    try:
        if source is None or content_hash(source) != sha256:
            return None
        image = decode(source, _SIDE)
    except RowError:
        return None
    return hashlib.sha256(repr(image.size).encode() + image.tobytes()).digest()
