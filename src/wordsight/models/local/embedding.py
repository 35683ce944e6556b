"""Sentences to unit vectors, with a sentence-transformers checkpoint."""

import json
import re
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from tokenizers import Tokenizer

from wordsight.errors import UsageError
from wordsight.models.hub import Checkpoint
from wordsight.models.local.converted import CONVERSION_VERSION
from wordsight.models.local.decoding import Floats, TextEncoder
from wordsight.models.local.frames import read_tokenizer
from wordsight.models.local.runtimes import Runtime
from wordsight.models.local.vocabulary import encodable

MODULES = "modules.json"  # lists the steps from a text to its vector
_STEPS = ("Transformer", "Pooling", "Normalize")
_SENTENCES_AT_ONCE = 32
_SENTENCE_TOKENS = 256
# From the states of one text's tokens to its vector, whose length does not matter.
_POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda states: states.sum(axis=0),
    "mean_sqrt_len": lambda states: states.sum(axis=0),
    "weightedmean": lambda states: np.arange(1, len(states) + 1, dtype=np.float32) @ states,
    "max": lambda states: states.max(axis=0),
    "cls": lambda states: states[0],
    "lasttoken": lambda states: states[-1],
}


class SentenceEmbedder:
    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.name = checkpoint.name
        pooling = _pooling(checkpoint)
        arithmetic = f"{runtime.name} {runtime.precision} {CONVERSION_VERSION}"
        self.identity = f"{checkpoint.revision} {pooling} {arithmetic}"
        self._checkpoint = checkpoint
        self._runtime = runtime
        self._pool = _POOLINGS[pooling]
        self._options = checkpoint.read_json("sentence_bert_config.json")

    def embed(self, texts: Sequence[str]) -> Floats:
        if self._options.get("do_lower_case"):
            texts = [text.lower() for text in texts]
        starts = range(0, len(texts), _SENTENCES_AT_ONCE)
        return np.concatenate([self._embed(texts[i : i + _SENTENCES_AT_ONCE]) for i in starts])

    def _embed(self, texts: Sequence[str]) -> Floats:
        encodings = self._tokenizer.encode_batch(list(map(encodable, texts)))
        tokens = np.array([each.ids for each in encodings], np.int64)
        present = np.array([each.attention_mask for each in encodings], bool)
        rows = zip(self._encoder.encode(tokens, present), present, strict=True)
        return unit_length(np.array([self._pool(states[is_text]) for states, is_text in rows]))

    @cached_property
    def _encoder(self) -> TextEncoder:
        return self._runtime.text_encoder()

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer, config = read_tokenizer(self._checkpoint)
        trained = self._options.get("max_seq_length") or _SENTENCE_TOKENS
        tokenizer.enable_truncation(min(_SENTENCE_TOKENS, trained, config["model_max_length"]))
        tokenizer.enable_padding(pad_id=tokenizer.token_to_id(config.get("pad_token") or "") or 0)
        return tokenizer


def unit_length(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), np.float32)


def _pooling(checkpoint: Checkpoint) -> str:
    """Refuses a model that has a step which is not run here: its vectors would be wrong."""
    path = checkpoint.folder / MODULES
    listed = json.loads(path.read_bytes()) if path.exists() else []
    steps = {step["type"].rpartition(".")[2]: step["path"] for step in listed}
    config = checkpoint.read_json(f"{steps.get('Pooling', '1_Pooling')}/config.json")
    # Older checkpoints have a switch for each mode.
    switched = [n for n, is_on in config.items() if n.startswith("pooling_mode_") and is_on]
    named = config.get("pooling_mode") or switched or "mean"
    modes = [named] if isinstance(named, str) else named
    pooling = "+".join(re.sub("^pooling_mode_|_tokens?$", "", mode) for mode in modes)
    unknown = [f"a {step} layer" for step in steps if step not in _STEPS]
    unknown += [f"{pooling} pooling"] * (pooling not in _POOLINGS)
    if unknown:
        raise UsageError(
            f"{checkpoint.name} has {unknown[0]}, which wordsight does not run: "
            "choose another embedder, or pass one of your own from Python"
        )
    return pooling
