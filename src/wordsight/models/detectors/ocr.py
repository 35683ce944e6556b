"""Lines of text, by RapidOCR with the models in its package, on OpenVINO."""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
from PIL.Image import Image

import wordsight.models.openvino.library  # noqa: F401 (before RapidOCR imports it with telemetry)
from wordsight.errors import require
from wordsight.models.detectors.findings import Finding, share_inside
from wordsight.models.local.decoding import Floats

_TILE = 640
_TILE_MARGIN = 64
# Lines higher than this may be torn by the tiles, so they are read from a reduced image.
_SMALL_LINE = 64
_OVERVIEW_PIXELS = (_TILE + _TILE_MARGIN) ** 2
_MOST_PIXELS = 24_000_000
_SMALL_IMAGE_PIXELS = 1_000_000  # read at twice their size
_SHORTEST_SIDE = 64
_LEAST_CONTRAST = 0.1  # of pixels from -1 to 1; in a blank tile the network imagines text
_MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}


@cache
def text_reader() -> "TextReader":
    """Kept for good. Each of RapidOCR's OpenVINO cores installs a stack for signals, and freeing
    them out of order leaves a dead one in place: the next Ctrl-C would crash the process.
    """
    return TextReader()


class TextReader:
    def __init__(self) -> None:
        rapidocr = require("rapidocr", "ocr")
        options: dict[str, object] = {
            "Global.log_level": "error",
            "Global.use_cls": False,  # images are upright already
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Det.limit_type": "min",
            "Det.limit_side_len": _SHORTEST_SIDE,
            "Det.max_candidates": 1_000_000,  # specks count too, and would crowd out real lines
            "EngineConfig.openvino.enable_cpu_pinning": False,
        }
        for step, file in _MODELS.items():
            options[f"{step}.engine_type"] = rapidocr.EngineType.OPENVINO
            # Given a path, RapidOCR never looks for a download.
            options[f"{step}.model_path"] = str(Path(rapidocr.__path__[0], "models", file))
        self._engine = rapidocr.RapidOCR(params=options)
        detector = self._engine._load_det_model()
        detector.session = partial(_in_tiles, detector.session)

    def __call__(self, image: Image) -> list[Finding]:
        overview = self._read(_scaled(image, _OVERVIEW_PIXELS, 1))
        small = image.width * image.height < _SMALL_IMAGE_PIXELS
        image = _scaled(image, _MOST_PIXELS, 2 if small else 1)
        large = [f for f in overview if (f.box[3] - f.box[1]) * image.height > _SMALL_LINE]
        return large + [
            line
            for line in self._read(image)
            if all(share_inside(line.box, other.box) < 0.5 for other in large)
        ]

    def _read(self, image: Image) -> list[Finding]:
        read = self._engine(image)
        if not getattr(read, "txts", None):
            return []
        corners = read.boxes / np.array(image.size)
        boxes = np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1).tolist()
        lines = zip(read.txts, read.scores, boxes, strict=True)
        return [Finding(text.strip(), float(score), box) for text, score, box in lines]


def _in_tiles(network: Callable[[Floats], Floats], pixels: Floats) -> Floats:
    """Each pixel's chance of being text. Tiles bound the network's memory."""
    height, width = pixels.shape[2:]
    if height * width <= 1.2 * _OVERVIEW_PIXELS:  # RapidOCR rounds the sides up
        return network(pixels)
    chances = np.zeros((1, 1, height, width), np.float32)
    for y, x in product(range(0, height, _TILE), range(0, width, _TILE)):
        top, left = max(y - _TILE_MARGIN, 0), max(x - _TILE_MARGIN, 0)
        tile = pixels[..., top : y + _TILE + _TILE_MARGIN, left : x + _TILE + _TILE_MARGIN]
        if np.ptp(tile, axis=(2, 3)).max() < _LEAST_CONTRAST:
            continue
        seen = network(np.ascontiguousarray(tile))[..., y - top :, x - left :]
        chances[..., y : y + _TILE, x : x + _TILE] = seen[..., :_TILE, :_TILE]
    return chances


def _scaled(image: Image, pixels: int, most_enlargement: float) -> Image:
    scale = min(math.sqrt(pixels / (image.width * image.height)), most_enlargement)
    width, height = (max(round(side * scale), _SHORTEST_SIDE) for side in image.size)
    return image.resize((width, height))
