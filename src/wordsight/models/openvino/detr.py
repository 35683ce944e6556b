"""DETR as a graph, which is several times as fast on a CPU as PyTorch."""

import json
from functools import partial
from pathlib import Path

import numpy as np
from PIL.Image import Image, Resampling

from wordsight.models.detectors.findings import LOWEST_SCORE, Finding, proportioned
from wordsight.models.hub import Checkpoint
from wordsight.models.openvino.compiled import Compiled, save_compiled
from wordsight.models.openvino.library import ov
from wordsight.models.openvino.runtime import compiled_once


class Detr:
    def __init__(self, checkpoint: Checkpoint, precision: str) -> None:
        folder = compiled_once(checkpoint, precision, partial(_convert, checkpoint, precision))
        self._graph = Compiled(folder / "objects")
        self._shorter, self._longer = json.loads((folder / "sides.json").read_bytes())
        self._names = checkpoint.config["id2label"]

    def __call__(self, image: Image) -> list[Finding]:
        image = proportioned(image)
        scale = min(self._shorter / min(image.size), self._longer / max(image.size))
        size = (int(image.width * scale + 1e-6), int(image.height * scale + 1e-6))
        pixels = np.array(image.resize(size, Resampling.BILINEAR))
        scores, labels, boxes = (each.tolist() for each in self._graph(pixels=pixels))
        return [
            Finding(self._names[str(label)], score, tuple(box))
            for score, label, box in zip(scores, labels, boxes, strict=True)
            if score > LOWEST_SCORE
        ]


def _convert(checkpoint: Checkpoint, precision: str, folder: Path) -> None:
    from wordsight.models.pytorch.detection import traced_detr

    traced, sides = traced_detr(checkpoint)
    graph = ov.convert_model(traced, input=[([-1, -1, 3], ov.Type.u8)])
    graph.input(0).set_names({"pixels"})
    arithmetic = {"INFERENCE_PRECISION_HINT": precision.replace("fp", "f")}
    save_compiled(graph, arithmetic, folder / "objects")
    (folder / "sides.json").write_text(json.dumps(sides))
