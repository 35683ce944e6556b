"""Images as the models should see them: upright, opaque, 8-bit and no larger than needed."""

import hashlib
import io
import stat
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, singledispatch
from pathlib import Path

import numpy as np
import pi_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from wordsight.errors import RowError
from wordsight.records import ImageSource

MAX_PIXELS = 200_000_000
# Part of every cache key: raise it when a change here alters the pixels that a model gets.
PREPROCESSING_VERSION = 1
# Not all that Pillow knows: it would hand an EPS file to Ghostscript.
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "HEIF", "JPEG2000", "PPM")
_COARSEST_FILE_CLOCK_NS = 2 * 10**9  # FAT's

pi_heif.register_heif_opener()
warnings.filterwarnings("ignore", f".* exceeds limit of {MAX_PIXELS} pixels")  # we refuse those


@dataclass(frozen=True, slots=True)
class Picture:
    """An image known by its content. Its pixels are decoded only if a model needs them."""

    sha256: str
    source: ImageSource = field(compare=False)
    frames: int = field(default=1, compare=False)  # only the first is decoded
    warnings: tuple[str, ...] = field(default=(), compare=False)


@singledispatch  # a worker on Ray asks the machine that has the file
def identify(source: ImageSource) -> Picture:
    """Check the header and hash the content."""
    sha256 = content_hash(source)
    with _opened(source) as image:
        # A phone's JPEG carries previews and depth maps as further frames.
        frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    return Picture(sha256, source, frames)


def decode(source: ImageSource, side: int) -> Image.Image:
    """Upright RGB pixels. A large JPEG is decoded at a reduced size of at least `side`."""
    with _opened(source) as image:
        if image is not source:
            image.draft("RGB", (side, side))
        return _flatten(ImageOps.exif_transpose(image))


@singledispatch
def content_hash(source: ImageSource) -> str:
    if isinstance(source, bytes):
        return hashlib.sha256(source).hexdigest()
    if not isinstance(source, Path):
        image = decode(source, 0)
        return hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()
    stamp = file_stamp(source)
    with _named_failures(source):
        return _remembered_hash(source, stamp) if stamp else _file_hash(source)


def file_stamp(path: Path) -> str | None:
    """Changes whenever the file's content does. None for a file too fresh for its clock to show."""
    with _named_failures(path):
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


def _flatten(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        return _to_8_bits(image).convert("RGB")
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    flat = Image.new("RGB", image.size, _backdrop(image))
    flat.paste(image, mask=image)
    return flat


def _backdrop(image: Image.Image) -> str:
    """A colour against which the marks show: white, unless many of them are white."""
    levels = image.convert("L").histogram(mask=image.getchannel("A"))
    many = 0.2 * sum(levels)
    if sum(levels[224:]) <= many:
        return "white"
    return "black" if sum(levels[:32]) <= many else "gray"


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Deep images do not say which value is white, so take the usual range that holds them."""
    values = np.asarray(image, dtype=np.float32)
    finite = np.isfinite(values)
    low = float(values.min(where=finite, initial=np.inf))
    high = float(values.max(where=finite, initial=0))
    twelve_bits = (4095,) if high > low else ()  # a sensor's; one flat value is no sign of it
    shallow = {"F": (1, 255), "I": (255,)}.get(image.mode, ())
    white = next((top for top in (*shallow, *twelve_bits, 65535) if high <= top), high)
    black = min(low, 0)
    scaled = (np.where(finite, values, black) - black) * (255 / (white - black))
    return Image.fromarray(scaled.round().astype(np.uint8))


class _OurPixelLimit:
    """Pillow's limit is lower than ours and global. This lifts it for as long as we need."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._hosts_limit: int | None = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._hosts_limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                Image.MAX_IMAGE_PIXELS = self._hosts_limit


_our_pixel_limit = _OurPixelLimit()
_callers_images = threading.RLock()  # Pillow loads lazily, and not safely from two threads


@contextmanager
def _opened(source: ImageSource) -> Iterator[Image.Image]:
    with _named_failures(source), ExitStack() as stack:
        if isinstance(source, Image.Image):
            stack.enter_context(_callers_images)
            image = source
        else:
            file = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
            stack.enter_context(file)
            with _our_pixel_limit:
                image = stack.enter_context(Image.open(file, formats=FORMATS))
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if not image.width * image.height:
            raise UnidentifiedImageError
        if image.format == "TIFF":  # checks its size again as it loads
            stack.enter_context(_our_pixel_limit)
        yield image


@contextmanager
def _named_failures(source: ImageSource) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a damaged file makes a decoder raise almost anything
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if isinstance(error, UnidentifiedImageError):
            reason = "it is empty or not an image"
        elif isinstance(error, Image.DecompressionBombError):
            reason = f"it has more than the limit of {MAX_PIXELS // 10**6} megapixels"
        name = source if isinstance(source, Path) else "the image"
        raise RowError(f"cannot read {name}: {reason}") from error
