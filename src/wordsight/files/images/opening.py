"""Open an image within our limits, and name the file and the cause of any failure."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pi_heif
from PIL import Image, PngImagePlugin, UnidentifiedImageError

from wordsight.errors import RowError
from wordsight.files.text import shortened
from wordsight.records import ImageSource

MAX_PIXELS = 200_000_000
# Not all that Pillow knows: it would hand an EPS file to Ghostscript.
FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "AVIF", "HEIF", "JPEG2000", "PPM")

pi_heif.register_heif_opener()
warnings.filterwarnings("ignore", f".* exceeds limit of {MAX_PIXELS} pixels")  # we refuse those
warnings.filterwarnings("ignore", "(Possibly )?corrupt EXIF|Truncated File Read|Metadata Warning")


class _OurLimits:
    """Pillow's limits on pixels and on a PNG's profile are global, and lower than ours."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._hosts = Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK
                Image.MAX_IMAGE_PIXELS = MAX_PIXELS
                PngImagePlugin.MAX_TEXT_CHUNK = PngImagePlugin.MAX_TEXT_MEMORY
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK = self._hosts


_our_limits = _OurLimits()
_callers_images = threading.RLock()  # Pillow loads lazily, and not safely from two threads


@contextmanager
def opened(source: ImageSource) -> Iterator[Image.Image]:
    """Only the header has been read. Call it within `named_failures`."""
    with _our_limits, ExitStack() as stack:
        if isinstance(source, Image.Image):
            stack.enter_context(_callers_images)
            image = source
        else:
            file = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
            stack.enter_context(file)
            image = Image.open(file, formats=FORMATS)
            stack.callback(image.close)  # frees the pixels at once
        check_size(image)
        yield image


def check_size(image: Image.Image) -> None:
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    if not image.width * image.height:
        raise UnidentifiedImageError


@contextmanager
def named_failures(source: ImageSource) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a damaged file makes a decoder raise almost anything
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if isinstance(error, UnidentifiedImageError):
            reason = "it is empty or not an image"
        elif isinstance(error, Image.DecompressionBombError):
            reason = f"it has more than the limit of {MAX_PIXELS // 10**6} megapixels"
        name = shortened(str(source), 300) if isinstance(source, Path) else "the image"
        raise RowError(f"cannot read {name}: {reason}") from error
