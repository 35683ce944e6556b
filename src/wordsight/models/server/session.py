"""A checked server, which answers each request by the best means that it has."""

import logging
from collections.abc import Sequence

from wordsight.errors import RowError
from wordsight.models.protocols import Completion, Request
from wordsight.models.server import likelihood, options
from wordsight.models.server.chat import Chat
from wordsight.models.server.connection import Connection, ServerError
from wordsight.models.server.tokens import estimate_tokens

log = logging.getLogger(__name__)


class Session:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._chat = Chat(connection)
        self._scores_text: bool | None = None  # not asked until there is something to score
        log.info("%s answers as %s", connection.endpoint.url, self._chat.served_model)
        if not self._chat.counts_tokens:
            log.warning("The server reports no token counts, so a cut prompt would go unnoticed.")

    def prepare_for(self, requests: Sequence[Request]) -> None:
        if self._scores_text is not None or not any(request.options for request in requests):
            return
        self._scores_text = likelihood.can_score(self._connection)
        if self._scores_text:
            log.info("Labels are scored by their whole text.")
        elif self._chat.gives_alternatives:
            log.info("Labels are scored by the top log-probabilities of the reply.")
        else:
            log.info("The server gives no log-probabilities, so labels have no confidence.")

    def complete(self, request: Request) -> Completion:
        try:
            return self._complete(request)
        except RowError as error:
            if isinstance(error, ServerError) and not error.blames_request:
                self._chat.require_alive()
            return Completion(error=str(error))

    def most_tokens(self, request: Request) -> int:
        if self._by_likelihood(request):
            return likelihood.tokens_to_score(request.prompt, request.options)
        return self._chat.most_tokens(self._chat_prompt(request), _reply_tokens(request))

    def _complete(self, request: Request) -> Completion:
        if request.pictures:
            raise RowError("only text is sent to a server")
        if self._by_likelihood(request):
            scores = likelihood.score(self._connection, request.prompt, request.options)
            return Completion(scores=scores)
        answer = self._chat.answer(self._chat_prompt(request), _reply_tokens(request))
        if request.options:
            return options.choose(answer, request.options, lettered=self._by_letters(request))
        return Completion(replies=(answer.reply,))

    def _by_likelihood(self, request: Request) -> bool:
        return bool(request.options and self._scores_text) and (
            likelihood.tokens_to_score(request.prompt, request.options) <= likelihood.MOST_TOKENS
        )

    def _by_letters(self, request: Request) -> bool:
        has_means = bool(request.options) and self._chat.gives_alternatives
        return has_means and options.can_letter(request.options)

    def _chat_prompt(self, request: Request) -> str:
        if self._by_letters(request):
            return options.with_letters(request.prompt, request.options)
        return f"{request.prompt} {request.reply_start}".rstrip()


def _reply_tokens(request: Request) -> int:
    return max([request.max_tokens, *map(estimate_tokens, request.options)])
