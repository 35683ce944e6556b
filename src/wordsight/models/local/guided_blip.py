"""BLIP's question-guided captions, as a model that replies to a question about a picture."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from wordsight.errors import RowError, UsageError
from wordsight.files.images import PREPROCESSING_VERSION, decode
from wordsight.models.hub import Checkpoint
from wordsight.models.protocols import Completion, Request

if TYPE_CHECKING:
    from wordsight.models.pytorch.blip import PatchCaptioner


class GuidedBlip:
    chunk_requests = 8

    def __init__(self, matcher: Checkpoint, captioner: Checkpoint, device: str, seed: int) -> None:
        for checkpoint in (matcher, captioner):
            if checkpoint.config.get("model_type") != "blip":
                raise UsageError(f"{checkpoint.name} is not a BLIP model")
        self.name = captioner.name
        revisions = f"{matcher.revision} {captioner.revision} {PREPROCESSING_VERSION}"
        self.identity = f"patches {revisions} {device} {seed}"
        self._arguments = (matcher, captioner, device)
        self._seed = seed

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        return list(map(self._complete, requests))

    def _complete(self, request: Request) -> Completion:
        try:
            image = decode(request.pictures[0].source, self._captioner.side)
        except RowError as error:
            return Completion(error=str(error))
        captions = self._captioner.captions(image, request.prompt, request.replies, self._seed)
        return Completion(tuple(captions))

    @cached_property
    def _captioner(self) -> "PatchCaptioner":
        from wordsight.models.pytorch.blip import PatchCaptioner

        return PatchCaptioner(*self._arguments)
