"""What the pipeline asks of a model. Any object with these members fits, with no subclassing.

A model of your own needs only `identity` and `complete`; an embedder `identity` and `embed`; a
matcher all but `name`. `wordsight.models.own` has the defaults of the other members.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from wordsight.errors import RunStoppedError
from wordsight.files.images import Picture
from wordsight.records import Reply

CHUNK_REQUESTS = 512


@dataclass(frozen=True, slots=True)
class Request:
    """One prompt. Writing and scoring share a request, so that the prompt is read once."""

    prompt: str
    replies: int = 0  # how many of the likeliest replies to write; 1 is greedy
    options: tuple[str, ...] = ()  # whole replies whose log-probabilities are wanted
    max_tokens: int = 10
    reply_start: str = ""  # words put in the model's mouth; replies go on from them
    pictures: tuple[Picture, ...] = ()  # only ever set for a vision model
    spare_tokens: int = 0  # more, for a reply that the model is sure of, such as a sign's text
    raw: bool = False  # skip any chat template; only for a model that has `continues_text`
    glance: bool = False  # the pictures may be seen at a lower resolution, for speed


@dataclass(frozen=True, slots=True)
class Completion:
    replies: tuple[Reply, ...] = ()  # best first
    # One log-probability per option. A server that gives none names an option in `replies`.
    scores: tuple[float, ...] = ()
    error: str | None = None  # this request alone failed


class InterruptedBatchError(RunStoppedError):
    """Stops the run, and hands over the completions that were already paid for, by position."""

    def __init__(self, message: str, done: dict[int, Completion]) -> None:
        super().__init__(message)
        self.done = done


class Completer(Protocol):
    @property
    def name(self) -> str:
        """What the trace calls the model."""

    @property
    def identity(self) -> str:
        """Everything besides the request that decides a completion: the cache's key."""

    @property
    def chunk_requests(self) -> int:
        """Completions are stored after this many, which bounds what a killed run loses."""

    def complete(self, requests: Sequence[Request]) -> list[Completion]: ...


class VisionModel(Completer, Protocol):
    @property
    def hosted(self) -> bool:
        """Whether requests, with their pixels, go to a server."""

    @property
    def answers_questions(self) -> bool:
        """False for a plain captioner, which ignores the prompt."""


@runtime_checkable
class LanguageModel(Completer, Protocol):
    @property
    def continues_text(self) -> bool:
        """Whether it can be sent raw prompts, as a decoder-only model can."""

    @property
    def hosted(self) -> bool:
        """Whether requests cost a round trip. Such a model reads candidates and picks one."""

    @property
    def prompt_limit(self) -> int:
        """The most tokens that a prompt may have, with room left for a short reply."""

    def count_tokens(self, text: str) -> int: ...

    def readable(self, text: str) -> str:
        """The text without the characters that the tokenizer loses."""


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> str: ...

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit-length row per text."""


class Matcher(Embedder, Protocol):
    """Puts images and texts in one space, as CLIP and SigLIP do."""

    @property
    def side(self) -> int:
        """Images are given as squares of this many pixels."""

    def embed_images(self, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """From (images, side, side, 3) to one unit-length row per image."""

    def logits(self, cosines: NDArray[np.float32]) -> NDArray[np.float32]:
        """The log-odds that texts fit images, from the products of their vectors."""
