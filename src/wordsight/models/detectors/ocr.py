"""Read lines of text with the PP-OCRv6 networks in RapidOCR's package, on OpenVINO.

One network marks the core of each line (Liao et al., 2020), and the other spells it out by
connectionist temporal classification (Graves et al., 2006).
"""

import math
import re
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling, Transform

from wordsight.models.detectors.ocr_lines import TextLine
from wordsight.models.local.decoding import Floats
from wordsight.models.openvino.compiled import core, thread_limit

_TILE = 896  # bounds the network's memory
_TILE_MARGIN = 64
_SHAPE_STEP = 64  # each new shape costs more than a run, so sizes are rounded up
_GLANCE_PIXELS = 352 * 352
_OVERVIEW_PIXELS = 700 * 700
# Lines higher than this may be torn in the full image, so they are found in a reduced one.
_SMALL_LINE = 64
_MOST_PIXELS = 24_000_000
_SMALL_IMAGE_PIXELS = 1_200_000  # a smaller image is enlarged towards this, at most twice
_LEAST_CONTRAST = 12  # of 255
_SMALLEST_CORE = 12
_IS_TEXT = 0.3
_IS_LINE = 0.5
_GROWTH = 1.6  # from a line's core to its outline, as in training
_LEVELS = {"det": [(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], "rec": [(0.5,) * 3] * 2}
_LINE_HEIGHT = 48
_LONGEST_LINE = 4096
_SURE = 0.9
_CERTAIN = 0.97
_IS_SPACE = 0.3  # the network is slow to write a space
_TELLING_LINES = 5


@dataclass(frozen=True)
class _Patch:
    """A turned rectangle that may hold a line."""

    x: float
    y: float
    angle: float
    width: float
    height: float

    def turned(self) -> "_Patch":
        return replace(self, angle=self.angle + math.pi)

    def holds(self, other: "_Patch") -> bool:
        x, y = other.x - self.x, other.y - self.y
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return abs(x * cos + y * sin) < self.width / 2 and abs(y * cos - x * sin) < self.height / 2


def text_length(image: Image) -> float:
    """How long all the level lines are together, in widths of the image. Costs one glance.

    In an image with no text the network marks large blots, which their shape gives away.
    """
    small = _scaled(image, _GLANCE_PIXELS, 1)
    length = 0.0
    for points in _cores(small):
        width, height = np.ptp(points, axis=0) + 1
        if width >= 3 * height and len(points) > 0.6 * width * height:
            length += width / small.width
    return float(length)


def read_lines(image: Image) -> list[TextLine]:
    overview = _scaled(image, _OVERVIEW_PIXELS, 1)
    enlarged = image.width * image.height < _SMALL_IMAGE_PIXELS
    detail = _scaled(image, *((_SMALL_IMAGE_PIXELS, 2) if enlarged else (_MOST_PIXELS, 1)))
    coarse, fine = _cores(overview), _cores(detail)

    def patches(cores: list[Floats], scaled: Image, level: float) -> list[_Patch]:
        return [_around(core, np.divide(image.size, scaled.size), level) for core in cores]

    level = _direction(image, patches(fine, detail, 0.0))
    small_line = _SMALL_LINE * image.width / detail.width
    tall = [patch for patch in patches(coarse, overview, level) if patch.height > small_line]
    large = {
        patch: line
        for patch in tall
        if (line := _read(image, patch, level)) and line.score > _SURE and len(line.text) > 1
    }
    rest = [p for p in patches(fine, detail, level) if not any(big.holds(p) for big in large)]
    return [*large.values(), *filter(None, (_read(image, patch, level) for patch in rest))]


def _direction(image: Image, patches: list[_Patch]) -> float:
    """Which way most of the text runs, to a quarter turn: a scan may lie on its side or head."""
    votes = dict.fromkeys(range(4), 0.0)
    for patch in sorted(patches, key=lambda p: -p.width / p.height)[:_TELLING_LINES]:
        for each in patch, patch.turned():
            if (line := _spell(image, each)) and line.score > _SURE and len(line.text) > 3:
                votes[round(each.angle / (math.pi / 2)) % 4] += 1
                break
    return max(votes, key=votes.__getitem__) * math.pi / 2


def _read(image: Image, patch: _Patch, level: float) -> TextLine | None:
    """A line across the others, such as the title of an axis, may run either way."""
    is_across = math.cos(patch.angle - level) < 0.5
    readings = [_spell(image, each) for each in [patch, patch.turned()][: 1 + is_across]]
    best = max(filter(None, readings), key=lambda line: line.score, default=None)
    if best and _IS_LINE < best.score < _CERTAIN:  # the outline may have clipped a letter
        room = patch.height / 4
        wider = _Patch(patch.x, patch.y, best.angle, patch.width + room, patch.height + room)
        again = _spell(image, wider)
        if again and again.score > best.score and again.text.count(" ") <= best.text.count(" "):
            best = replace(again, height=best.height)
    return best if best and best.score > _IS_LINE else None


def _cores(image: Image) -> list[Floats]:
    """The x and y of the pixels in each line's core."""
    chances = _chances(image)
    if not (marked := chances > _IS_TEXT).any():
        return []
    import cv2

    _, regions, bounds, _ = cv2.connectedComponentsWithStats(marked.astype(np.uint8))
    cores = []
    for number, (left, top, width, height, area) in enumerate(bounds[1:], 1):
        ys, xs = np.nonzero(regions[top : top + height, left : left + width] == number)
        if area >= _SMALLEST_CORE and chances[ys + top, xs + left].mean() > _IS_LINE:
            cores.append(np.stack([xs + left, ys + top], axis=1).astype(np.float32) + 0.5)
    return cores


def _around(core: Floats, scale: Floats, level: float) -> _Patch:
    """A core's long axis is its line's direction. A short word has none, and is level."""
    points = core * scale
    spreads, axes = np.linalg.eigh(np.cov(points.T))
    slant = (math.atan2(axes[1, 1], axes[0, 1]) - level + math.pi / 2) % math.pi - math.pi / 2
    is_long = spreads[1] > (9 if abs(slant) > 1 else 3) * spreads[0]
    angle = level + slant if is_long else level
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    low, high = (points @ turn).min(axis=0), (points @ turn).max(axis=0)
    width, height = high - low + scale.max()
    margin = _GROWTH * width * height / (width + height)
    x, y = turn @ (low + high) / 2
    return _Patch(float(x), float(y), angle, float(width + margin), float(height + margin))


def _chances(image: Image) -> Floats:
    """Each pixel's chance of being in the core of a line."""
    pixels = np.asarray(image)
    chances = np.zeros(pixels.shape[:2], np.float32)
    for y, x in product(range(0, image.height, _TILE), range(0, image.width, _TILE)):
        top, left = max(y - _TILE_MARGIN, 0), max(x - _TILE_MARGIN, 0)
        tile = pixels[top : y + _TILE + _TILE_MARGIN, left : x + _TILE + _TILE_MARGIN]
        if any(np.ptp(tile[..., colour]) >= _LEAST_CONTRAST for colour in range(3)):
            seen = _run("det", tile, _SHAPE_STEP)[0, y - top :, x - left :]
            kept = chances[y : y + _TILE, x : x + _TILE]
            kept[:] = seen[: kept.shape[0], : kept.shape[1]]
    return chances


def _spell(image: Image, patch: _Patch) -> TextLine | None:
    length = min(max(round(_LINE_HEIGHT * patch.width / patch.height), 8), _LONGEST_LINE)
    chances = _run("rec", np.asarray(_cut_out(image, patch, length)), 1)
    best = chances.argmax(axis=1)
    if any(_alphabet()[n].isalpha() for n in best):  # a space would break a number in two
        best[(best == 0) & (chances[:, -1] > _IS_SPACE)] = len(_alphabet()) - 1
    steps = np.flatnonzero((best != 0) & (best != np.append(0, best[:-1])))  # 0 is the blank
    spelt = "".join(_alphabet()[n] for n in best[steps])
    kept = [n for word in re.finditer(r"\S+(?: (?= *\S))?", spelt) for n in range(*word.span())]
    if not kept:
        return None
    text, steps = "".join(spelt[n] for n in kept), steps[kept]
    # A character may last for several steps, and is surest at one of them.
    starts = np.flatnonzero(best != np.append(-1, best[:-1]))
    peaks = np.maximum.reduceat(chances.max(axis=1), starts)[np.searchsorted(starts, steps)]
    stride = math.ceil(length / _SHAPE_STEP) * _SHAPE_STEP / len(chances)
    middles = np.minimum((steps + 0.5) * stride / length, 1)
    edges = (np.concatenate([[0], (middles[1:] + middles[:-1]) / 2, [1]]) - 0.5) * patch.width
    return TextLine(
        text,
        tuple(peaks.astype(float).round(3).tolist()),
        image.size,
        (patch.x, patch.y),
        patch.angle,
        patch.height,
        tuple(edges.round(1).tolist()),
    )


def _cut_out(image: Image, patch: _Patch, length: int) -> Image:
    cos, sin = math.cos(patch.angle), math.sin(patch.angle)
    width, height = max(round(patch.width), 1), max(round(patch.height), 1)
    left = patch.x - (width * cos - height * sin) / 2
    top = patch.y - (width * sin + height * cos) / 2
    corner = (min(max(int(left), 0), image.width - 1), min(max(int(top), 0), image.height - 1))
    level = image.transform(
        (width, height),
        Transform.AFFINE,
        (cos, -sin, left, sin, cos, top),
        Resampling.BICUBIC,
        fillcolor=image.getpixel(corner),
    )
    return level.resize((length, _LINE_HEIGHT), Resampling.BILINEAR)


def _scaled(image: Image, pixels: int, most_enlargement: float) -> Image:
    scale = min(math.sqrt(pixels / (image.width * image.height)), most_enlargement)
    width, height = (max(round(side * scale), 1) for side in image.size)
    return image.resize((width, height), Resampling.BILINEAR, reducing_gap=2)


def _run(network: str, pixels: NDArray[np.uint8], row_step: int) -> Floats:
    """The networks take blue first. The result lasts until the next run."""
    mean, spread = np.array(_LEVELS[network], np.float32).reshape(2, 3, 1, 1) * 255
    height, width = pixels.shape[:2]
    batch = np.zeros((1, 3, height + -height % row_step, width + -width % _SHAPE_STEP), np.float32)
    batch[0, :, :height, :width] = (pixels.transpose(2, 0, 1)[::-1] - mean) / spread
    output: Floats = _request(network).infer(batch, share_inputs=True, share_outputs=True)[0][0]
    return output


@cache
def _graph(network: str) -> Any:
    file = f"rapidocr/models/PP-OCRv6_{network}_small.onnx"
    return core().read_model(str(metadata.distribution("rapidocr").locate_file(file)))


@cache
def _request(network: str) -> Any:
    options = {"ENABLE_CPU_PINNING": False, **thread_limit()}
    return core().compile_model(_graph(network), "CPU", options).create_infer_request()


@cache
def _alphabet() -> list[str]:
    listed = _graph("rec").get_rt_info(["framework", "character"]).astype(str)
    return ["", *listed.splitlines(), " "]
