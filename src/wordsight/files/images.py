"""Images as the models should see them: upright, opaque, 8-bit and no larger than needed."""

import hashlib
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from wordsight.errors import RowError
from wordsight.records import ImageSource

MAX_PIXELS = 200_000_000
# Part of every cache key: raise it when a change here alters the pixels that a model gets.
PREPROCESSING_VERSION = 1

pillow_heif.register_heif_opener()


@dataclass(frozen=True, slots=True)
class Picture:
    """An image known by its content. Its pixels are decoded only if a model needs them."""

    sha256: str
    source: ImageSource = field(compare=False)
    frames: int = field(default=1, compare=False)


def content_hash(source: ImageSource) -> str:
    with _named_failures(source):
        if isinstance(source, Path):
            with source.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        if isinstance(source, bytes):
            return hashlib.sha256(source).hexdigest()
        image = _flatten(ImageOps.exif_transpose(source))
        return hashlib.sha256(repr(image.size).encode() + image.tobytes()).hexdigest()


def identify(source: ImageSource) -> Picture:
    """Check the header and hash the content."""
    with _opened(source) as image:
        frames = getattr(image, "n_frames", 1)
    return Picture(content_hash(source), source, frames)


def decode(source: ImageSource, side: int) -> Image.Image:
    """Upright RGB pixels. A large JPEG is decoded at a reduced size of at least `side`."""
    with _opened(source) as image:
        image.draft("RGB", (side, side))
        return _flatten(ImageOps.exif_transpose(image))


def _flatten(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        return Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8)).convert(
            "RGB"
        )
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


@contextmanager
def _opened(source: ImageSource) -> Iterator[Image.Image]:
    with _named_failures(source), warnings.catch_warnings():
        if isinstance(source, Image.Image):
            yield source
            return
        with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
            yield image


@contextmanager
def _named_failures(source: ImageSource) -> Iterator[None]:
    name = str(source) if isinstance(source, Path) else "the image"
    try:
        yield
    except UnidentifiedImageError as error:
        raise RowError(f"cannot read {name}: it is empty or not an image") from error
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise RowError(
            f"cannot read {name}: {getattr(error, 'strerror', None) or error}"
        ) from error
