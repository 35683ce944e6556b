"""A file from `wordsight train-fluency`, as a model that scores a request's options."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from safetensors import SafetensorError, safe_open

from wordsight.errors import UsageError
from wordsight.files.images import content_hash
from wordsight.models.protocols import CHUNK_REQUESTS, Completion, Request
from wordsight.models.text.formats import GRU_FORMAT
from wordsight.models.text.parsers import Parser

if TYPE_CHECKING:
    from wordsight.models.pytorch.gru import SyntaxAwareGru


class GruFluency:
    chunk_requests = CHUNK_REQUESTS

    def __init__(self, path: Path, parser: Parser) -> None:
        try:
            with safe_open(path, "numpy") as file:
                self._metadata = file.metadata() or {}
        except (OSError, SafetensorError) as error:
            raise UsageError(f"{path} is not a file from train-fluency: {error}") from error
        if not GRU_FORMAT.items() <= self._metadata.items():
            raise UsageError(f"{path} is not from this version of train-fluency")
        if (trained_with := self._metadata.get("parser")) != parser.name:
            raise UsageError(f"{path} knows another parser's tags: add --rq-parser {trained_with}")
        self.name = str(path)
        self.identity = f"gru {content_hash(path)}"
        self._path = path
        self._parser = parser

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        parses = self._parser.parse([text for request in requests for text in request.options])
        scores = iter(self._model.logprobs(parses))
        return [Completion(scores=tuple(islice(scores, len(each.options)))) for each in requests]

    @cached_property
    def _model(self) -> "SyntaxAwareGru":
        from wordsight.models.pytorch import gru

        try:
            return gru.load(self._path, self._metadata["vocabularies"])
        except (KeyError, ValueError, RuntimeError) as error:
            raise UsageError(f"{self._path} is damaged: train it again") from error
