"""A checked server, which answers each request by the best means that it has."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from string import ascii_uppercase

from wordsight.errors import RowError
from wordsight.models.protocols import Completion, Request
from wordsight.models.server import likelihood
from wordsight.models.server.chat import Chat
from wordsight.models.server.connection import Connection, ServerError
from wordsight.models.server.dialect import ONE_SENTENCE, Query
from wordsight.models.server.dispatch import Steps
from wordsight.models.server.replies import options, phrases
from wordsight.models.server.replies.message import Said
from wordsight.models.server.tokens import estimate_tokens

log = logging.getLogger(__name__)

SENTENCE_TOKENS = 20  # a request for this many wants running text, such as a caption


class Session:
    def __init__(self, connection: Connection, stated_context: int | None) -> None:
        self._connection = connection
        self.chat = Chat(connection, stated_context)
        self._scores_text: bool | None = None  # not asked until there is something to score
        if self.chat.served_name not in (None, connection.model):
            log.info("%s answers as %s.", connection.endpoint.url, self.chat.served_name)
        if not self.chat.counts_tokens:
            log.warning("The server reports no token counts, so a cut prompt would go unnoticed.")

    def prepare_for(self, requests: Sequence[Request]) -> None:
        closed = [request for request in requests if request.options]
        if self._scores_text is not None or not closed:
            return
        self._scores_text = not closed[0].pictures and likelihood.can_score(self._connection)
        if self._scores_text:
            log.info("Labels are scored by their whole text.")
        elif self.chat.gives_alternatives:
            log.info("Labels are scored by the top log-probabilities of the reply.")
        else:
            log.info("The server gives no log-probabilities, so labels have no confidence.")

    def complete(self, request: Request) -> Steps[Completion]:
        try:
            return (yield from self._label(request) if request.options else self._write(request))
        except RowError as error:
            if isinstance(error, ServerError) and not error.blames_request:
                yield from self.chat.require_alive()
            return Completion(error=self._connection.endpoint.redact(str(error)))

    def _label(self, request: Request) -> Steps[Completion]:
        prompt, allowed = request.prompt, request.options
        tokens = likelihood.tokens_to_score(prompt, allowed)
        if self._scores_text and not request.pictures and tokens <= likelihood.MOST_TOKENS:
            yield tokens
            return Completion(scores=likelihood.score(self._connection, prompt, allowed))
        lettered = self.chat.gives_alternatives and options.can_letter(allowed)
        if lettered:
            prompt = options.with_letters(prompt, allowed)
            allowed = tuple(ascii_uppercase[: len(allowed)])
        elif not all(option.casefold() in prompt.casefold() for option in allowed):
            prompt += f"\nOptions: {'; '.join(allowed)}"
        longest = max(request.max_tokens, *map(estimate_tokens, request.options))
        read = partial(options.choose, options=request.options, lettered=lettered)
        return (
            yield from self.chat.answer(Query(prompt, longest, request.pictures, allowed), read)
        )

    def _write(self, request: Request) -> Steps[Completion]:
        query = Query(request.prompt, request.max_tokens + request.spare_tokens, request.pictures)
        if request.max_tokens < SENTENCE_TOKENS:
            return self.chat.answer(query, partial(_short_answer, request.prompt))
        query = replace(query, system=ONE_SENTENCE)
        return self.chat.answer(query, partial(_sentence, request.reply_start))


def _short_answer(prompt: str, said: Said) -> Completion:
    return Completion(
        (said.reply(phrases.short_answer(said.text, prompt, is_field=said.is_field)),)
    )


def _sentence(start: str, said: Said) -> Completion:
    """Few servers let a reply be begun for the model, so its sentence is made to follow `start`."""
    reply = said.reply(phrases.sentence(said.text))
    return Completion((replace(reply, text=phrases.following(start, reply.text)),))
