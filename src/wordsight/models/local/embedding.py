"""Sentences to unit vectors, with a sentence-transformers checkpoint."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from wordsight.models.hub import Checkpoint
from wordsight.models.local.converted import converted
from wordsight.models.local.decoding import Floats, TextEncoder
from wordsight.models.local.runtimes import Runtime
from wordsight.models.local.vocabulary import encodable

_SENTENCES_AT_ONCE = 32
_SENTENCE_TOKENS = 256


class SentenceEmbedder:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.name = checkpoint.name
        self.identity = f"{checkpoint.revision} {runtime.name} {runtime.precision}"
        self._checkpoint = checkpoint
        self._runtime = runtime
        pooling = checkpoint.read_json("1_Pooling/config.json")
        self._first_token = bool(pooling.get("pooling_mode_cls_token"))

    def embed(self, texts: Sequence[str]) -> Floats:
        starts = range(0, len(texts), _SENTENCES_AT_ONCE)
        return np.concatenate([self._embed(texts[i : i + _SENTENCES_AT_ONCE]) for i in starts])

    def _embed(self, texts: Sequence[str]) -> Floats:
        encodings = self._tokenizer.encode_batch(list(map(encodable, texts)))
        tokens = np.array([each.ids for each in encodings], np.int64)
        present = np.array([each.attention_mask for each in encodings], bool)
        states = self._encoder.encode(tokens, present) * present[..., None]
        pooled = states[:, 0] if self._first_token else states.sum(axis=1)
        return np.asarray(pooled / np.linalg.norm(pooled, axis=1, keepdims=True), np.float32)

    @cached_property
    def _encoder(self) -> TextEncoder:
        return self._runtime.text_encoder()

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        folder = converted(self._checkpoint, "sentence-tokens", self._save_tokenizer)
        return Tokenizer.from_file(str(folder / "tokenizer.json"))

    def _save_tokenizer(self, folder: Path) -> None:
        from wordsight.models.pytorch.encoders import padding_tokenizer

        padding_tokenizer(self._checkpoint, _SENTENCE_TOKENS).save(str(folder / "tokenizer.json"))
