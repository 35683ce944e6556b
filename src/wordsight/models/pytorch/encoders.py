"""Images and sentences to vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModel, AutoTokenizer

from wordsight.errors import RunStoppedError
from wordsight.models.decoding import Floats
from wordsight.models.hub import Checkpoint
from wordsight.models.pytorch.pretrained import load, pixel_statistics
from wordsight.models.vocabulary import encodable

_SENTENCES_AT_ONCE = 64
_SENTENCE_TOKENS = 256


class SmolVlmEncoder:
    def __init__(self, model: Any, checkpoint: Checkpoint) -> None:
        self.batch_size = 1 if model.device.type == "cpu" else 32
        self._model = model.model
        self._mean, self._deviation = (
            torch.from_numpy(each).to(model.device) for each in pixel_statistics(checkpoint)
        )

    def encode(self, pixels: NDArray[np.uint8]) -> Floats:
        while True:
            try:
                batches = torch.from_numpy(pixels).split(self.batch_size)
                return np.concatenate([self._encode(batch) for batch in batches])
            except torch.OutOfMemoryError as error:
                if self.batch_size == 1:
                    raise RunStoppedError("the GPU ran out of memory on one image") from error
                self.batch_size //= 2

    @torch.inference_mode()
    def _encode(self, pixels: torch.Tensor) -> Floats:
        x = (pixels.to(self._model.device) - self._mean) / self._deviation
        x = self._model.vision_model(x.permute(0, 3, 1, 2).to(self._model.dtype)).last_hidden_state
        return np.asarray(self._model.connector(x).float().cpu())


class SentenceEncoder:
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self._tokenizer = load(AutoTokenizer, checkpoint)
        self._model = load(AutoModel, checkpoint, dtype=torch.float32).to(device)
        pooling = checkpoint.read_json("1_Pooling/config.json")
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))

    def encode(self, texts: Sequence[str]) -> Floats:
        starts = range(0, len(texts), _SENTENCES_AT_ONCE)
        return np.concatenate([self._encode(texts[i : i + _SENTENCES_AT_ONCE]) for i in starts])

    @torch.inference_mode()
    def _encode(self, texts: Sequence[str]) -> Floats:
        options = {"padding": True, "truncation": True, "max_length": _SENTENCE_TOKENS}
        inputs = self._tokenizer(list(map(encodable, texts)), return_tensors="pt", **options)
        inputs = inputs.to(self._model.device)
        states = self._model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        pooled = states[:, 0] if self._first_token else states.sum(dim=1)
        return np.asarray(torch.nn.functional.normalize(pooled).cpu())
