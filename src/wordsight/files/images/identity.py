"""An image known by its content, with no pixel of a file decoded."""

import hashlib
import stat
import time
from dataclasses import dataclass, field
from functools import lru_cache, singledispatch
from pathlib import Path

from wordsight.files.images.frames import frame_count
from wordsight.files.images.opening import named_failures, opened
from wordsight.files.images.pixels import read_pixels
from wordsight.records import ImageSource

_COARSEST_FILE_CLOCK_NS = 2 * 10**9  # FAT's
_SHORTEST_USEFUL_SIDE = 8  # spacers and tracking pixels are below it


@dataclass(frozen=True, slots=True)
class Picture:
    """Its pixels are decoded only if a model needs them."""

    sha256: str
    source: ImageSource = field(compare=False)
    frames: int = field(default=1, compare=False)  # only one is decoded
    warnings: tuple[str, ...] = field(default=(), compare=False)  # what the header shows


@singledispatch  # a worker on Ray asks the machine that has the file
def identify(source: ImageSource) -> Picture:
    """Check the header and hash the content."""
    sha256 = content_hash(source)
    with named_failures(source), opened(source) as image:
        (width, height), frames = image.size, frame_count(image)
    warnings = []
    if min(width, height) < _SHORTEST_USEFUL_SIDE:
        warnings.append(f"The image is only {width} by {height} pixels.")
    if frames > 1:
        warnings.append(f"Only one of the image's {frames} frames or pages was seen.")
    return Picture(sha256, source, frames, tuple(warnings))


@singledispatch
def content_hash(source: ImageSource) -> str:
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()
    if not isinstance(source, Path):
        image, _ = read_pixels(source, 0)
        return hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()
    stamp = file_stamp(source)
    with named_failures(source):
        return _remembered_hash(source, stamp) if stamp else _file_hash(source)


def file_stamp(path: Path) -> str | None:
    """Changes whenever the file's content does. None for a file too fresh for its clock to show."""
    with named_failures(path):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("it is not a file")
    if time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) < _COARSEST_FILE_CLOCK_NS:
        return None
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=4096)
def _remembered_hash(path: Path, stamp: str) -> str:
    return _file_hash(path)
