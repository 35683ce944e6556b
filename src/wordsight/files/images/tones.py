"""Any kind of pixel as opaque 8-bit RGB in which the subject shows."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_USUAL_WHITES = (1, 255, 4095, 65535)
_SAMPLED_VALUES = 250_000
_OUTLYING_PERCENT = 0.1  # hot and dead pixels, at each end
_PATCHES_A_SIDE = 64  # few enough to average out noise, many enough that one word on a page shows
_FLAT_LEVELS = 2
# A covered lens or an empty page has noise too. Sea or forest from the air can be as even as that,
# but is neither black nor white.
_NOISE_LEVELS = 10
_NEARLY_BLACK, _NEARLY_WHITE = 20, 232


def flatten(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        return to_8_bits(np.asarray(image, dtype=np.float32), fractions=image.mode == "F")
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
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


def to_8_bits(values: NDArray[np.float32], fractions: bool = False) -> Image.Image:
    """Deep images do not say which value is white.

    One that fills most of a usual range keeps its tones. Any other is stretched.
    """
    low, high = _range_in_use(values)
    whites = _USUAL_WHITES if fractions or high > low else _USUAL_WHITES[-1:]
    white = next((top for top in whites if high <= top), None)
    if white and low >= 0 and (high == low or high - low >= white / 2):
        low, high = 0, white
    scaled = np.clip(np.nan_to_num(values, nan=low), low, high)
    scaled -= low
    scaled *= 255 / ((high - low) or 1)
    return Image.fromarray(scaled.round().astype(np.uint8)).convert("RGB")


def _range_in_use(values: NDArray[np.float32]) -> tuple[float, float]:
    """Leaves out the very lowest and highest value, which often mean no data, such as -9999."""
    finite = values[np.isfinite(values)]
    if not finite.size:
        return 0, 0
    lowest, highest = float(finite.min()), float(finite.max())
    inner = finite[(finite > lowest) & (finite < highest)]
    if inner.size:
        sample = inner[:: inner.size // _SAMPLED_VALUES + 1]
        low, high = np.percentile(sample, [_OUTLYING_PERCENT, 100 - _OUTLYING_PERCENT]).tolist()
        if low < high:
            return low, high
    return lowest, highest


def is_blank(image: Image.Image) -> bool:
    """Whether an RGB image is all of one colour."""
    levels = _patches(image)
    darkest, brightest = levels.min(axis=0), levels.max(axis=0)
    may_be_noisy = brightest.max() <= _NEARLY_BLACK or darkest.min() >= _NEARLY_WHITE
    return bool((brightest - darkest).max() <= (_NOISE_LEVELS if may_be_noisy else _FLAT_LEVELS))


def contrast(image: Image.Image) -> float:
    return float(_patches(image).std(axis=0).mean())


def _patches(image: Image.Image) -> NDArray[np.uint8]:
    across, down = (max(1, side // _PATCHES_A_SIDE) for side in image.size)
    whole = (0, 0, image.width - image.width % across, image.height - image.height % down)
    return np.asarray(image.reduce((across, down), whole)).reshape(-1, 3)
