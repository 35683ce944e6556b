"""Step any transformers language model through a search."""

import copy
import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import pad_sequence
from transformers.cache_utils import DynamicCache, DynamicLayer

from wordsight.models.local.decoding import Floats, Indices, Prefix, Prompt
from wordsight.models.local.vocabulary import Tokens

_TOKEN_BUDGETS = {"cpu": 1536, "mps": 4096, "cuda": 32768}
# Not cuDNN, which makes a new plan for each shape: half the time of a search on a GPU.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@contextmanager
def inference() -> Iterator[None]:
    try:
        with torch.inference_mode(), sdpa_kernel(_ATTENTION):
            yield
    except RuntimeError as error:
        # Only CUDA has a class of error for this; on MPS and the CPU just the message tells.
        if not re.search("out of memory|Invalid buffer size|can't allocate memory", str(error)):
            raise
        raise MemoryError(str(error)) from None


def _padded(rows: Sequence[Tokens], side: str, device: torch.device) -> tuple[Any, Any]:
    """Tokens, and the mask of those that are not padding."""
    tensors = [torch.tensor(row) for row in rows]
    tokens = pad_sequence(tensors, batch_first=True, padding_value=-1, padding_side=side).to(device)
    return tokens.clamp(min=0), (tokens >= 0).long()


class _Decoding(ABC):
    def __init__(self, model: Any, mask: torch.Tensor, cache: Any = None) -> None:
        self._model = model
        self._mask = mask
        self._cache = cache

    def best(self, rows: Indices, count: int) -> tuple[Indices, Floats]:
        logprobs, tokens = self._logprobs[rows].topk(count)
        return tokens.cpu().numpy(), logprobs.cpu().numpy()

    def logprobs(self, rows: Indices, tokens: Indices) -> Floats:
        return np.asarray(self._logprobs[rows, tokens].cpu())

    @inference()
    def advance(self, parents: Indices, tokens: Indices) -> None:
        device = self._model.device
        if not np.array_equal(parents, np.arange(len(self._mask))):
            self._select(torch.from_numpy(parents).to(device))
        self.feed(torch.from_numpy(tokens).to(device)[:, None])

    def feed(self, tokens: torch.Tensor, **inputs: Any) -> None:
        # transformers is renaming this argument, one model at a time.
        name = "cache" if _accepted(self._model, cache=None) else "past_key_values"
        output = self._model(**self._inputs(tokens) | inputs | {name: self._cache}, use_cache=True)
        self._cache = output.past_key_values
        self._logprobs = output.logits[:, -1].float().log_softmax(-1)

    def _select(self, rows: torch.Tensor) -> None:
        self._cache.reorder_cache(rows)
        self._mask = self._mask[rows]

    @abstractmethod
    def _inputs(self, tokens: torch.Tensor) -> dict[str, Any]: ...


class _Seq2SeqDecoding(_Decoding):
    def __init__(self, model: Any, tokens: torch.Tensor, mask: torch.Tensor) -> None:
        super().__init__(model, mask)
        self._encoded = model.get_encoder()(input_ids=tokens, attention_mask=mask)[0]

    def _select(self, rows: torch.Tensor) -> None:
        super()._select(rows)
        self._encoded = self._encoded[rows]

    def _inputs(self, tokens: torch.Tensor) -> dict[str, Any]:
        encoded = {"encoder_outputs": (self._encoded,), "attention_mask": self._mask}
        return {"decoder_input_ids": tokens, **encoded}


class _CausalDecoding(_Decoding):
    def _inputs(self, tokens: torch.Tensor) -> dict[str, Any]:
        if tokens.shape[1] == 1 and hasattr(self, "_logprobs"):
            self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        positions = (self._mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        inputs = {"input_ids": tokens, "attention_mask": self._mask, "position_ids": positions}
        return _accepted(self._model, **inputs, logits_to_keep=1)


class UnpaddedDecoding(_Decoding):
    """One prompt as a processor wrote it, image and all. The model counts its own positions."""

    @inference()
    def __init__(self, model: Any, inputs: Mapping[str, Any]) -> None:
        super().__init__(model, inputs["attention_mask"][:, :0])
        self.feed(inputs["input_ids"], **inputs)

    @inference()
    def fork(self) -> Self:
        twin = copy.copy(self)
        twin._cache = copy.deepcopy(self._cache)
        return twin

    def _inputs(self, tokens: torch.Tensor) -> dict[str, Any]:
        self._mask = torch.nn.functional.pad(self._mask, (0, tokens.shape[1]), value=1)
        return _accepted(self._model, input_ids=tokens, logits_to_keep=1)


def _accepted(model: Any, **inputs: Any) -> dict[str, Any]:
    """BLOOM, for one, takes no positions."""
    names = inspect.signature(model.forward).parameters
    return {name: value for name, value in inputs.items() if name in names}


class EncoderDecoder:
    def __init__(self, model: Any) -> None:
        self._model = model
        self.token_budget = _TOKEN_BUDGETS[model.device.type]

    @inference()
    def read(self, prompts: Sequence[Prompt]) -> _Seq2SeqDecoding:
        device = self._model.device
        tokens, mask = _padded([prompt.tokens for prompt in prompts], "right", device)
        decoding = _Seq2SeqDecoding(self._model, tokens, mask)
        start = [self._model.generation_config.decoder_start_token_id, *prompts[0].reply_start]
        decoding.feed(torch.tensor([start] * len(prompts), device=device))
        return decoding


class DecoderOnly:
    def __init__(self, model: Any) -> None:
        self._model = model
        self.token_budget = _TOKEN_BUDGETS[model.device.type]
        # A sliding or recurrent cache cannot be moved along a row.
        layers = DynamicCache(config=model.config).layers
        self._shares_prefixes = all(type(layer) is DynamicLayer for layer in layers)

    @inference()
    def read(self, prompts: Sequence[Prompt]) -> _CausalDecoding:
        rows = [prompt.prefix.tokens + prompt.tokens for prompt in prompts]
        tokens, mask = _padded(rows, "left", self._model.device)
        prefixes = [prompt.prefix for prompt in prompts]
        embeddings = self._embed(tokens, prefixes)
        shared = len(prefixes[0].tokens) if self._shares_prefixes else 0
        cache = self._prefix_cache(prefixes, padding=(1 - mask).sum(1)) if shared else None
        decoding = _CausalDecoding(self._model, mask, cache)
        decoding.feed(tokens[:, shared:], input_ids=None, inputs_embeds=embeddings[:, shared:])
        return decoding

    def _prefix_cache(self, prefixes: list[Prefix], padding: torch.Tensor) -> Any:
        """Each distinct prefix computed once, then moved right by each row's padding.

        A padded row reads again the tail that this pushes out. Padding between prefix and
        rest would save that, but would mislead models that count distance in columns.
        """
        distinct = {prefix: n for n, prefix in enumerate(dict.fromkeys(prefixes))}
        device = self._model.device
        tokens = torch.tensor([prefix.tokens for prefix in distinct], device=device)
        inputs = {"inputs_embeds": self._embed(tokens, list(distinct)), "use_cache": True}
        cache = self._model(**inputs, **_accepted(self._model, logits_to_keep=1)).past_key_values
        rows = torch.tensor([[distinct[prefix]] for prefix in prefixes], device=device)
        columns = (torch.arange(tokens.shape[1], device=device) - padding[:, None]).clamp(min=0)
        for layer in cache.layers:
            layer.keys = layer.keys[rows, :, columns].transpose(1, 2)
            layer.values = layer.values[rows, :, columns].transpose(1, 2)
        return cache

    def _embed(self, tokens: torch.Tensor, prefixes: list[Prefix]) -> Any:
        embeddings = self._model.get_input_embeddings()(tokens)
        if features := [prefix.features for prefix in prefixes if prefix.features is not None]:
            rows = torch.from_numpy(np.concatenate(features)).to(embeddings)
            embeddings[tokens == self._model.config.image_token_id] = rows
        return embeddings
