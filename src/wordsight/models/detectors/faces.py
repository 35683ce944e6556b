"""Faces, by dlib's HOG detector, which finds those that are turned roughly to the camera."""

import math

import numpy as np
from PIL.Image import Image

from wordsight.errors import require
from wordsight.models.detectors.findings import Finding

# The detector needs faces of 80 pixels, so small images are enlarged to this area.
_PIXELS = 2_500_000
_MOST_ENLARGEMENT = 3


class FaceDetector:
    def __init__(self) -> None:
        self._detector = require("dlib", "faces").get_frontal_face_detector()

    def __call__(self, image: Image) -> list[Finding]:
        scale = min(math.sqrt(_PIXELS / (image.width * image.height)), _MOST_ENLARGEMENT)
        width, height = (math.ceil(side * scale) for side in image.size)
        boxes, margins, _ = self._detector.run(np.asarray(image.resize((width, height))))
        return [
            Finding(
                "face",
                1 / (1 + math.exp(-margin)),
                (b.left() / width, b.top() / height, b.right() / width, b.bottom() / height),
            )
            for b, margin in zip(boxes, margins, strict=True)
        ]
