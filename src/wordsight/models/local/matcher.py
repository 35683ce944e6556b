"""SigLIP or CLIP: images and texts as vectors in one space."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wordsight.errors import UsageError
from wordsight.models.hub import Checkpoint
from wordsight.models.local.converted import CONVERSION_VERSION
from wordsight.models.local.decoding import Floats, ImageEncoder
from wordsight.models.local.embedding import unit_length
from wordsight.models.local.runtimes import Runtime
from wordsight.models.local.vocabulary import encodable
from wordsight.models.weights import read_weights

_MATCHER_TYPES = ("siglip", "clip")
_USUAL_SIDE = 224
# CLIP learns no threshold. Its cosines are near 0.3 for a true caption and 0.15 for another's.
_CLIP_EVEN_ODDS = 0.22


class LocalMatcher:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        if checkpoint.model_type not in _MATCHER_TYPES:
            raise UsageError(f"{checkpoint.name} is not a fixed-size SigLIP or CLIP model")
        self.name = checkpoint.name
        arithmetic = f"{runtime.name} {runtime.precision} {CONVERSION_VERSION}"
        self.identity = f"{checkpoint.revision} {arithmetic}"
        self.side: int = checkpoint.config["vision_config"].get("image_size", _USUAL_SIDE)
        self._checkpoint = checkpoint
        self._runtime = runtime

    def embed(self, texts: Sequence[str]) -> Floats:
        # The text tower is not kept: a run needs it once, and its memory afterwards.
        tower = self._runtime.text_tower()
        return unit_length(tower.encode([encodable(text).lower() for text in texts]))

    def embed_images(self, pixels: NDArray[np.uint8]) -> Floats:
        return unit_length(self._image_tower.encode(pixels))

    def logits(self, cosines: Floats) -> Floats:
        scale, bias = self._scale_and_bias
        return cosines * np.float32(scale) + np.float32(bias)

    @cached_property
    def _image_tower(self) -> ImageEncoder:
        return self._runtime.image_tower()

    @cached_property
    def _scale_and_bias(self) -> tuple[float, float]:
        weights = read_weights(self._checkpoint)
        scale = np.exp(weights.logit_scale.array()).item()
        bias = weights.logit_bias
        return scale, bias.array().item() if bias else -scale * _CLIP_EVEN_ODDS
