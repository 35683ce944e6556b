"""A model behind a server. The connection is made when something about the model is needed."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from wordsight.errors import RunStoppedError, UsageError, WordsightError
from wordsight.files.cache import cache_key, replies_store
from wordsight.files.images import PREPROCESSING_VERSION
from wordsight.models.local.vocabulary import encodable
from wordsight.models.protocols import Completion, Request
from wordsight.models.server.budget import Budget
from wordsight.models.server.dispatch import dispatch
from wordsight.models.server.endpoint import OPENAI_URL, find_endpoint
from wordsight.models.server.tokens import context_size, estimate_tokens
from wordsight.settings import Settings

if TYPE_CHECKING:
    from wordsight.models.server.session import Session

log = logging.getLogger(__name__)

PREFIX = "openai:"
REVISION = 2  # of the wording and scoring in this package; raising it retires cached replies
SAFE_SHARE = 0.9  # token counts are estimates
RESERVED_TOKENS = 256  # the system message, the chat template, lettered options and the reply


class ServerModel:
    """The model of `settings.llm` or of `settings.vision`. Only the latter is sent images."""

    hosted = True
    answers_questions = True
    continues_text = False

    def __init__(self, settings: Settings, name: str, role: str, budget: Budget) -> None:
        self._settings = settings
        self._endpoint = find_endpoint(settings.base_url)
        self._model = name.removeprefix(PREFIX).strip()
        if not self._model:
            raise UsageError(f"name the server's model, as in --{role} openai:MODEL")
        self.name = name
        self.role = role
        self.budget = budget
        # Replies are cached after this many, so a killed run loses four round trips at most.
        self.chunk_requests = 4 * settings.concurrency
        self._session: Session | None = None
        self._served: tuple[str, int | None] | None = None  # its fingerprint and context
        self._has_sent_images = False

    @property
    def identity(self) -> str:
        pixels = f" pixels {PREPROCESSING_VERSION}" if self.role == "vision" else ""
        return f"server {REVISION} {self._endpoint.url} {self._model} {self._known()[0]}{pixels}"

    @property
    def prompt_limit(self) -> int:
        context = context_size(self._endpoint.url, self._settings.context_tokens, self._known()[1])
        return int(context * SAFE_SHARE) - RESERVED_TOKENS

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def readable(self, text: str) -> str:
        return encodable(text)

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        if not requests:
            return []
        if any(request.pictures for request in requests):
            self._allow_images()
        requests = list(map(_sendable, requests))
        session = self._connect()
        try:
            if self._served not in (None, session.chat.served):
                session.chat.is_outdated = True
                raise RunStoppedError(f"{self._endpoint.url} now serves another model")
            self.budget.require_room()
            session.prepare_for(requests)
            jobs = list(map(session.complete, requests))
            return dispatch(jobs, self.budget, self._settings.concurrency)
        finally:
            if session.chat.is_outdated:
                self._session = self._served = None

    def _allow_images(self) -> None:
        if self.role != "vision":
            raise UsageError(f"only text is sent to {self.name}, unless --vision names it")
        if not self._has_sent_images:
            self._has_sent_images = True
            log.warning("Sending images to %s at %s.", self._model, self._endpoint.url)

    def _known(self) -> tuple[str, int | None]:
        """What the server serves or, while it cannot say, what it served last."""
        if self._served is None:
            key = cache_key("served", self._endpoint.url, self._model)
            try:
                self._served = self._connect().chat.served
                replies_store().put({key: json.dumps(self._served).encode()})
            except WordsightError as error:
                if not (last := replies_store().get([key])):
                    raise
                log.warning("Only saved replies can be used: %s", error)
                fingerprint, context = json.loads(last[key])
                self._served = fingerprint, context
        return self._served

    def _connect(self) -> "Session":
        # Imported here, so that a run without a server does not load the client.
        from wordsight.models.server.connection import Connection
        from wordsight.models.server.session import Session

        if self._session is None:
            if self._endpoint.url == OPENAI_URL and not self._endpoint.key:
                raise UsageError("set OPENAI_API_KEY, or name your own server with --base-url")
            self.budget.require_room()
            connection = Connection(
                self._endpoint, self._model, self._settings.timeout, self.budget
            )
            self._session = Session(connection, self._settings.context_tokens)
        return self._session


def _sendable(request: Request) -> Request:
    options = tuple(map(encodable, request.options))
    return replace(request, prompt=encodable(request.prompt), options=options)
