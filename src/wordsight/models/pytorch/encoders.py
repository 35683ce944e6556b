"""Images and sentences to vectors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from wordsight.errors import RunStoppedError
from wordsight.models.hub import Checkpoint
from wordsight.models.local.decoding import Floats, Indices
from wordsight.models.pytorch.networks import inference
from wordsight.models.pytorch.pretrained import load

_TEXTS_AT_ONCE = 64


class PixelEncoder:
    """Runs a network on normalised pixels, in batches as large as the device can hold."""

    def __init__(self, model: Any, checkpoint: Checkpoint, forward: Callable[[Any], Any]) -> None:
        self.batch_size = 1 if model.device.type == "cpu" else 32
        self._model = model
        self._forward = forward
        self._mean, self._deviation = torch.tensor(checkpoint.pixel_statistics, device=model.device)

    def encode(self, pixels: NDArray[np.uint8]) -> Floats:
        while True:
            try:
                batches = torch.from_numpy(pixels).split(self.batch_size)
                return np.concatenate([self._encode(batch) for batch in batches])
            except MemoryError as error:
                if self.batch_size == 1:
                    raise RunStoppedError("the device ran out of memory on one image") from error
                self.batch_size //= 2

    @inference()
    def _encode(self, pixels: torch.Tensor) -> Floats:
        x = (pixels.to(self._model.device) - self._mean) / self._deviation
        return np.asarray(self._forward(x.permute(0, 3, 1, 2).to(self._model.dtype)).float().cpu())


class MatcherTexts:
    def __init__(self, model: Any, checkpoint: Checkpoint) -> None:
        self._model = model
        self._tokenizer = load(AutoTokenizer, checkpoint)

    def encode(self, texts: Sequence[str]) -> Floats:
        starts = range(0, len(texts), _TEXTS_AT_ONCE)
        return np.concatenate([self._encode(texts[i : i + _TEXTS_AT_ONCE]) for i in starts])

    @torch.inference_mode()
    def _encode(self, texts: Sequence[str]) -> Floats:
        # SigLIP reads a text from its last position, so it needs the padding it was trained with.
        tokens = self._tokenizer(
            list(texts),
            padding="max_length",
            truncation=True,
            max_length=self._model.config.text_config.max_position_embeddings,
            split_special_tokens=True,
            return_tensors="pt",
        )["input_ids"].to(self._model.device)
        return np.asarray(self._model.get_text_features(tokens).pooler_output.float().cpu())


class SentenceEncoder:
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self.model = load(AutoModel, checkpoint, dtype=torch.float32).to(device)

    @torch.inference_mode()
    def encode(self, tokens: Indices, present: NDArray[np.bool_]) -> Floats:
        ids, mask = (
            torch.from_numpy(each).to(self.model.device).long() for each in (tokens, present)
        )
        return np.asarray(self.model(input_ids=ids, attention_mask=mask).last_hidden_state.cpu())
