"""Which frame of an animation, or page of a TIFF, stands for the file."""

from collections.abc import Iterator
from contextlib import suppress

from PIL import ExifTags, Image, ImageOps
from PIL.TiffImagePlugin import TiffImageFile

from wordsight.files.images.opening import check_size
from wordsight.files.images.tones import contrast, flatten, is_blank

_ANIMATED_FORMATS = ("GIF", "WEBP", "PNG", "AVIF")
# Each frame is drawn over the last, so none can be skipped, and the search needs an end.
_MOST_FRAMES = 200
_MOST_PIXELS = 100_000_000
_PREVIEW_SIDE = 512
_PREVIEW_OR_MASK = 0b101  # bits of a TIFF's NewSubfileType
_FADED, _FADED_IN = 0.5, 0.9  # shares of the highest contrast


def frame_count(image: Image.Image) -> int:
    """Not counting previews, depth maps and masks, such as phones' JPEGs and maps' TIFFs carry."""
    frames = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    if frames > 1 and isinstance(image, TiffImageFile) and not image.tell():
        frames = sum(_is_page(image, number) for number in range(frames))
        image.seek(0)
    return max(frames, 1)


def _is_page(image: TiffImageFile, number: int) -> bool:
    image.seek(number)
    return not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & _PREVIEW_OR_MASK


def frame_with_content(image: Image.Image) -> int:
    """The first, unless that is a blank page or still fading in. This moves `image`."""
    if image.format == "TIFF":
        return next((n for n, page in enumerate(_previews(image)) if not is_blank(page)), 0)
    if image.format not in _ANIMATED_FORMATS:
        return image.tell()  # HEIF names its main image
    contrasts = list(map(contrast, _previews(image))) or [0.0]
    highest = max(contrasts)
    if contrasts[0] >= _FADED * highest:
        return 0
    return next(n for n, each in enumerate(contrasts) if each >= _FADED_IN * highest)


def _previews(image: Image.Image) -> Iterator[Image.Image]:
    pixels = 0
    with suppress(Exception):  # the last frame, or a damaged one, ends the search
        for number in range(_MOST_FRAMES):
            image.seek(number)
            check_size(image)
            side = min(_PREVIEW_SIDE, max(image.size))
            yield flatten(ImageOps.contain(image, (side, side), Image.Resampling.NEAREST))
            pixels += image.width * image.height
            if number and pixels > _MOST_PIXELS:
                return
