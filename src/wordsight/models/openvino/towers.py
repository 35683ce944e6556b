"""Run SigLIP's two towers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from wordsight.models.hub import Checkpoint
from wordsight.models.local.decoding import Floats
from wordsight.models.local.weights import floats, read_weights
from wordsight.models.openvino.compiled import Compiled


class SiglipImages:
    batch_size = 1  # each image is computed alone, so its vector cannot depend on the others

    def __init__(self, folder: Path) -> None:
        self._graph = Compiled(folder / "images")

    def encode(self, pixels: NDArray[np.uint8]) -> Floats:
        return self._graph.each(image[None] for image in pixels)


class SiglipTexts:
    def __init__(self, folder: Path, checkpoint: Checkpoint) -> None:
        self._graph = Compiled(folder / "texts")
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
