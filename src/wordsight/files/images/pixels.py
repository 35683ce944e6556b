"""Decode an image at the size that is needed, in bounded memory."""

import math
import re
import sys
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image
from PIL.JpegImagePlugin import JpegImageFile

from wordsight.files.images import jpeg
from wordsight.files.images.frames import frame_count, frame_with_content
from wordsight.files.images.opening import named_failures, opened
from wordsight.files.images.tones import flatten, to_8_bits
from wordsight.records import ImageSource

# Part of every cache key: raise it when a change here alters the pixels that a model gets.
PREPROCESSING_VERSION = 2
_LARGE_PIXELS = 25_000_000  # images of more take turns
_PICKED_PIXELS = 16_000_000
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

_one_large_image = threading.RLock()
# The C library gives blocks of this size back at once. It would keep smaller ones for each thread.
Image.core.set_block_size(64 << 20)  # type: ignore[attr-defined]


def read_pixels(source: ImageSource, side: int) -> tuple[Image.Image, int]:
    """Upright RGB pixels, and the number of their frame. A `side` of 0 keeps the full size."""
    with named_failures(source):
        if isinstance(source, Image.Image):
            with opened(source):
                return _upright(_flat(source, side), source), source.tell()
        try:
            return _read_file(source, side)
        except OSError as error:
            with _one_large_image:
                if "truncated" in str(error) and (mended := jpeg.with_end_marker(source)):
                    return _read_file(mended, side)
            raise


def _read_file(source: Path | bytes, side: int) -> tuple[Image.Image, int]:
    with ExitStack() as turn:
        with opened(source) as image:
            held = image.width * image.height
            if side and isinstance(image, JpegImageFile):
                held = jpeg.draft(image, side)
            if held > _LARGE_PIXELS:
                turn.enter_context(_one_large_image)
            if frame_count(image) == 1:
                return _read_frame(source, image, side), 0
            frame = frame_with_content(image)
        with opened(source) as image:
            image.seek(frame)
            return _read_frame(source, image, side), frame


def _read_frame(source: Path | bytes, image: Image.Image, side: int) -> Image.Image:
    if _swapped_byte_tiles(image):  # known only before it loads
        return _upright(_deep_colour(source, image, side), image)
    return _upright(_flat(image, side), image)


def _flat(image: Image.Image, side: int) -> Image.Image:
    flat = flatten(_reduced(image, side))
    return _reduced(flat, side) if side and min(flat.size) >= 4 * side else flat


def _reduced(image: Image.Image, side: int, pick: bool = False) -> Image.Image:
    """A copy, reduced before anything else copies it. Twice `side` is left for a good resize."""
    image.load()  # a TIFF turns upright as it loads
    pixels = image.width * image.height
    least = math.ceil(math.sqrt(pixels / (2 * _LARGE_PIXELS)))
    factor = max(min(image.size) // (2 * side), least) if side else 1
    if image.mode in ("RGB", "L", "CMYK") and not (pick or image.has_transparency_data):
        return image.reduce(factor)
    # Indices into a palette, or values that mean no data, cannot be averaged. So only large
    # images are reduced, by picking pixels.
    factor = min(factor, math.ceil(math.sqrt(pixels / _PICKED_PIXELS)))
    size = (math.ceil(image.width / factor), math.ceil(image.height / factor))
    return image.resize(size, Image.Resampling.NEAREST)


def _upright(pixels: Image.Image, image: Image.Image) -> Image.Image:
    pixels.info = {}  # lest it be turned a second time
    with suppress(Exception):  # metadata that cannot be read says nothing of the orientation
        return pixels.transpose(_UPRIGHT[image.getexif()[ExifTags.Base.Orientation]])
    return pixels


def _deep_colour(source: Path | bytes, image: Image.Image, side: int) -> Image.Image:
    """Pillow keeps the high byte of 16-bit colour, and a 12-bit camera's is nearly all zeros."""
    high = _reduced(image, side, pick=True)
    if high.mode == "RGBA" and np.ptp(np.asarray(high.getchannel("A"))):
        return flatten(high)  # a drawing, not a camera's
    values = np.asarray(high.convert("RGB"), dtype=np.float32) * 256
    with opened(source) as again:
        again.seek(image.tell())
        again.tile = _swapped_byte_tiles(again)  # type: ignore[attr-defined]
        values += np.asarray(_reduced(again, side, pick=True).convert("RGB"))
    return to_8_bits(values)


def _swapped_byte_tiles(image: Image.Image) -> list[Any]:
    """How to decode the low bytes of 16-bit colour. Empty for any other image."""
    swapped = []
    for tile in getattr(image, "tile", ()):
        layout, *rest = tile.args if isinstance(tile.args, tuple) else (tile.args,)
        if not (match := re.fullmatch(r"(RGB[AX]?;16)([BLN])", str(layout))):
            return []
        is_big_endian = match[2] == "B" or (match[2] == "N" and sys.byteorder == "big")
        swapped.append(tile._replace(args=(match[1] + "BL"[is_big_endian], *rest)))
    return swapped
