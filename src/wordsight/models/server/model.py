"""`ServerModel`: all that is known without a connection, which is made on the first request."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from wordsight.errors import UsageError
from wordsight.models.local.vocabulary import encodable
from wordsight.models.protocols import Completion, Request
from wordsight.models.server.budget import Budget
from wordsight.models.server.dispatch import dispatch
from wordsight.models.server.endpoint import OPENAI_URL, find_endpoint
from wordsight.models.server.tokens import estimate_tokens
from wordsight.settings import Settings

if TYPE_CHECKING:
    from wordsight.models.server.session import Session

REVISION = 1  # of the wording and scoring in this package; raising it retires cached replies
OPENAI_CONTEXT = 32_768
OTHER_CONTEXT = 4_096  # Ollama's default
SAFE_SHARE = 0.9  # token counts are estimates
RESERVED_TOKENS = 256  # the system message, the chat template, lettered options and the reply


class ServerModel:
    hosted = True
    continues_text = False

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._endpoint = find_endpoint(settings.base_url)
        self._model = settings.llm.removeprefix("openai:").strip()
        if not self._model:
            raise UsageError("name the server's model, as in --llm openai:MODEL")
        self.name = settings.llm
        self.identity = f"server {REVISION} {self._endpoint.url} {self._model}"
        self.budget = Budget(settings.max_requests, settings.max_tokens)
        usual_context = OPENAI_CONTEXT if self._endpoint.url == OPENAI_URL else OTHER_CONTEXT
        context = settings.context_tokens or usual_context
        self.prompt_limit = int(context * SAFE_SHARE) - RESERVED_TOKENS
        # Replies are cached after this many, so a killed run loses four round trips at most.
        self.chunk_requests = 4 * settings.concurrency

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def readable(self, text: str) -> str:
        return encodable(text)

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        if not requests:
            return []
        requests = list(map(_sendable, requests))
        session = self._session
        session.prepare_for(requests)
        return dispatch(
            requests, session.complete, session.most_tokens, self.budget, self._settings.concurrency
        )

    @cached_property
    def _session(self) -> "Session":
        # Imported here, so that a run from the cache does not pay for loading the client.
        from wordsight.models.server.connection import Connection
        from wordsight.models.server.session import Session

        if self._endpoint.url == OPENAI_URL and not self._endpoint.key:
            raise UsageError("set OPENAI_API_KEY, or name your own server with --base-url")
        return Session(Connection(self._endpoint, self._model, self._settings.timeout, self.budget))


def _sendable(request: Request) -> Request:
    options = tuple(map(encodable, request.options))
    return replace(request, prompt=encodable(request.prompt), options=options)
