"""A vision model with a chat template, such as LLaVA, through its own processor."""

from typing import Any

import numpy as np
from PIL.Image import Image
from transformers import AutoProcessor

from wordsight.errors import RowError, RunStoppedError, first_line
from wordsight.models.detectors.findings import proportioned
from wordsight.models.hub import Checkpoint
from wordsight.models.local.frames import vocabulary_of
from wordsight.models.local.model import completion_of, search_for
from wordsight.models.local.search import Search, walk
from wordsight.models.local.vocabulary import encodable
from wordsight.models.protocols import Completion, Request
from wordsight.models.pytorch.networks import UnpaddedDecoding
from wordsight.models.pytorch.pretrained import load

# Each option that is being scored holds a copy of the prompt's keys and values.
_OPTIONS_AT_ONCE = 8


class VisionChat:
    def __init__(self, checkpoint: Checkpoint, model: Any) -> None:
        self._name = checkpoint.name
        self._model = model
        self._processor = load(AutoProcessor, checkpoint)
        self._vocabulary = vocabulary_of(checkpoint)

    def __call__(self, request: Request, images: list[Image]) -> Completion:
        search = search_for(request, self._vocabulary)
        options = search.options
        parts = [
            Search(0, 0, options[start : start + _OPTIONS_AT_ONCE])
            for start in range(0, len(options), _OPTIONS_AT_ONCE)
        ]
        search.options = ()
        try:
            decoding = self._read(request, images)
            for each in (search, *parts):
                walk(decoding.fork(), [each], self._vocabulary.frame)
        except MemoryError as error:
            raise RunStoppedError(f"{self._name} ran out of memory on one prompt") from error
        search.scores = [score for part in parts for score in part.scores]
        return completion_of(search, self._vocabulary, self._name)

    def _read(self, request: Request, images: list[Image]) -> UnpaddedDecoding:
        content: list[dict[str, Any]] = [
            {"type": "image", "image": proportioned(image)} for image in images
        ]
        content.append({"type": "text", "text": self._as_text(encodable(request.prompt))})
        try:
            inputs = self._processor.apply_chat_template(
                [{"role": "user", "content": content}],
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
            )
        except ValueError as error:
            raise RowError(f"{self._name} cannot read the prompt: {first_line(error)}") from error
        start = self._vocabulary.reply(request.reply_start)
        limit = self._vocabulary.frame.context - request.max_tokens - len(start)
        if inputs["input_ids"].shape[1] > limit:
            raise RowError(f"the prompt is past {self._name}'s limit of {limit} tokens")
        decoding = UnpaddedDecoding(self._model, inputs.to(self._model.device, self._model.dtype))
        for token in start:
            decoding.advance(np.array([0]), np.array([token]))
        return decoding

    def _as_text(self, prompt: str) -> str:
        """A user's "<image>" or "</s>" must not become a control token."""
        for token in self._processor.tokenizer.added_tokens_decoder.values():
            if token.special:
                prompt = prompt.replace(token.content, f"{token.content[0]} {token.content[1:]}")
        return prompt
