"""Lines of text, by RapidOCR with the models in its package, on OpenVINO."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL.Image import Image

import wordsight.models.openvino.library  # noqa: F401 (before RapidOCR imports it with telemetry)
from wordsight.errors import require
from wordsight.models.findings import Finding, share_inside

# Memory grows with the area that is read at once, so a larger image is read in bands.
_PIXELS_AT_ONCE = 2_500_000
_MOST_PIXELS = 32_000_000
_MOST_WIDTH = 8192
# A line up to this high lies whole in some band. Higher ones are read from a reduced image.
_SMALL_LINE = 96
_SHORTEST_SIDE = 64
_MODELS = {
    "Det": "PP-OCRv6_det_small.onnx",
    "Cls": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
    "Rec": "PP-OCRv6_rec_small.onnx",
}


class TextReader:
    def __init__(self) -> None:
        rapidocr = require("rapidocr", "ocr")
        options: dict[str, object] = {
            "Global.log_level": "error",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Det.limit_type": "min",
            "Det.limit_side_len": _SHORTEST_SIDE,
            "EngineConfig.openvino.enable_cpu_pinning": False,
        }
        for step, file in _MODELS.items():
            options[f"{step}.engine_type"] = rapidocr.EngineType.OPENVINO
            # Given a path, RapidOCR never looks for a download.
            options[f"{step}.model_path"] = str(Path(rapidocr.__path__[0], "models", file))
        self._engine = rapidocr.RapidOCR(params=options)

    def __call__(self, image: Image) -> list[Finding]:
        whole = self._read(_within(image, _PIXELS_AT_ONCE))
        if image.width * image.height <= _PIXELS_AT_ONCE:
            return whole
        image = _within(image, _MOST_PIXELS)
        large = [f for f in whole if (f.box[3] - f.box[1]) * image.height > _SMALL_LINE]
        return large + [
            line
            for line in self._read_in_bands(image)
            if all(share_inside(line.box, other.box) < 0.5 for other in large)
        ]

    def _read_in_bands(self, image: Image) -> Iterator[Finding]:
        step = _PIXELS_AT_ONCE // image.width
        for start in range(0, image.height, step):
            top = max(start - _SMALL_LINE // 2, 0)
            bottom = min(start + step + _SMALL_LINE // 2, image.height)
            for line in self._read(image.crop((0, top, image.width, bottom))):
                high, low = (top + y * (bottom - top) for y in line.box[1::2])
                if start <= (high + low) / 2 < start + step:
                    box = (line.box[0], high / image.height, line.box[2], low / image.height)
                    yield Finding(line.label, line.score, box)

    def _read(self, image: Image) -> list[Finding]:
        read = self._engine(image)
        if not getattr(read, "txts", None):
            return []
        corners = read.boxes / np.array(image.size)
        boxes = np.concatenate([corners.min(axis=1), corners.max(axis=1)], axis=1).tolist()
        lines = zip(read.txts, read.scores, boxes, strict=True)
        return [Finding(text.strip(), float(score), box) for text, score, box in lines]


def _within(image: Image, pixels: int) -> Image:
    scale = min(1, math.sqrt(pixels / (image.width * image.height)), _MOST_WIDTH / image.width)
    width, height = (max(round(side * scale), _SHORTEST_SIDE) for side in image.size)
    return image.resize((width, height))
