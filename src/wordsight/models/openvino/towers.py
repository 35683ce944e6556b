"""Run SigLIP's two towers. SmolVLM's image encoder is such a tower too."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sentencepiece import SentencePieceProcessor

from wordsight.models.hub import Checkpoint
from wordsight.models.local.decoding import Floats
from wordsight.models.openvino.compiled import Compiled
from wordsight.models.weights import floats, read_weights

_WORTH_STREAMS = 4  # images


class SiglipImages:
    """Each image is computed alone, so its result cannot depend on the others."""

    batch_size = 8

    def __init__(self, folder: Path, graph: str = "images") -> None:
        self._path = folder / graph
        self._graph: Compiled | None = None
        self._has_streams = False

    def encode(self, pixels: NDArray[np.uint8]) -> Floats:
        are_many = len(pixels) >= _WORTH_STREAMS
        if self._graph is None or (are_many and not self._has_streams):
            self._graph, self._has_streams = Compiled(self._path, streams=are_many), are_many
        _, height, width, _ = self._graph.input_shape  # smaller for a glance
        images = (Image.fromarray(each).resize((width, height)) for each in pixels)
        return self._graph.each(np.array(image)[None] for image in images)


class SiglipTexts:
    def __init__(self, folder: Path, checkpoint: Checkpoint) -> None:
        self._graph = Compiled(folder / "texts", streams=True)
        # The same vocabulary as tokenizer.json, which takes ten times as long to load.
        self._tokenizer = SentencePieceProcessor(str(checkpoint.folder / "tokenizer.model"))
        stem = read_weights(checkpoint).text_model.embeddings
        self._table = stem.token_embedding.weight.stored()
        self._length = len(stem.position_embedding.weight.stored())

    def encode(self, texts: Sequence[str]) -> Floats:
        return self._graph.each(floats(self._table[self.tokens(text)])[None] for text in texts)

    def tokens(self, text: str) -> list[int]:
        """A text is read from its last position, so it needs the padding it was trained with."""
        tokens = [*self._tokenizer.encode(text)[: self._length - 1], self._tokenizer.eos_id()]
        return tokens + [self._tokenizer.pad_id()] * (self._length - len(tokens))
