"""The interface between the search for replies and a runtime that runs the network."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from wordsight.models.local.vocabulary import Tokens

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]


@dataclass(frozen=True)
class Prefix:
    """Leading tokens that several prompts have in common, to be computed once."""

    tokens: Tokens = ()
    pictures: tuple[str, ...] = ()  # content hashes
    # One row for each image token among `tokens`.
    features: Floats | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Prompt:
    prefix: Prefix
    tokens: Tokens  # after the prefix; never empty
    reply_start: Tokens = ()  # only for an encoder-decoder; otherwise part of `tokens`


class Decoding(Protocol):
    """Partial replies, one a row, each with its distribution over the next token."""

    def best(self, rows: Indices, count: int) -> tuple[Indices, Floats]:
        """For each of `rows`, its likeliest next tokens and their log-probabilities, unsorted."""

    def logprobs(self, rows: Indices, tokens: Indices) -> Floats: ...

    def advance(self, parents: Indices, tokens: Indices) -> None:
        """New row i is old row `parents[i]` followed by `tokens[i]`. Other rows are dropped."""


class Network(Protocol):
    @property
    def token_budget(self) -> int:
        """How many tokens, read and written, one batch should hold."""

    def read(self, prompts: Sequence[Prompt]) -> Decoding:
        """Row i starts as the empty reply to prompt i. All prefixes are equally long."""


class ImageEncoder(Protocol):
    @property
    def batch_size(self) -> int: ...

    def encode(self, pixels: NDArray[np.uint8]) -> Floats:
        """From (images, side, side, 3) to (images, image tokens, width), or a tower's vectors."""


class TextEncoder(Protocol):
    def encode(self, tokens: Indices, present: NDArray[np.bool_]) -> Floats:
        """From (texts, tokens) to (texts, tokens, width). Padding is not `present`."""


class TextTower(Protocol):
    def encode(self, texts: Sequence[str]) -> Floats:
        """A matcher's vector for each text."""
