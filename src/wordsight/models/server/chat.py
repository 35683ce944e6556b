"""Asks a chat model, once more if its reply is no answer, and sees that it read the prompt."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from wordsight.errors import RowError, RunStoppedError, UsageError
from wordsight.models.protocols import Completion
from wordsight.models.server.connection import Connection, ServerError
from wordsight.models.server.dialect import Dialect, Query, blames_schema
from wordsight.models.server.dispatch import Steps
from wordsight.models.server.replies.message import Said, ran_out, read_message, shows_thinking
from wordsight.models.server.replies.phrases import NoAnswerError
from wordsight.models.server.served import find_served
from wordsight.models.server.tokens import context_size, estimate_tokens, fewest_tokens
from wordsight.models.server.wire import ChatResponse

CHECK = Query("Question: What colour is snow?\nAnswer:")
REMINDER = 'Reply with nothing but {"answer": "..."}'
SPARE_TOKENS = 32  # for JSON, markup and lead-ins
THINKING_TOKENS = 4096
LONG_PROMPT = 400  # tokens; no context is so short that it cuts less


class Chat:
    """Making one checks the server: it gives up each parameter that the server refuses."""

    def __init__(self, connection: Connection, stated_context: int | None) -> None:
        self._connection = connection
        self._dialect = Dialect()
        self._context = context_size(connection.endpoint.url, stated_context, None)
        self._whole = (0, 0)  # the longest prompts seen to be read whole: estimated, and counted
        response = self._check()
        self._thinks = self._dialect.is_for_reasoning or shows_thinking(response)
        logprobs = response.choices[0].logprobs
        self.gives_alternatives = bool(
            logprobs and logprobs.content and logprobs.content[0].top_logprobs
        )
        self.counts_tokens = bool(response.usage.prompt_tokens)
        self.served_name = response.model
        self.served = find_served(connection, response)
        self.is_outdated = False  # another model has taken this one's place
        self._context = context_size(connection.endpoint.url, stated_context, self.served.context)

    def answer(self, query: Query, read: Callable[[Said], Completion]) -> Steps[Completion]:
        """`read` raises NoAnswerError for a reply that will not do."""
        response = yield from self._ask(query, self._limit(query, self._thinks))
        with suppress(NoAnswerError):
            return read(read_message(response))
        listing = f", where ... is one of: {'; '.join(query.allowed)}" if query.allowed else ""
        again = replace(query, prompt=f"{query.prompt}\n{REMINDER}{listing}")
        counted = response.usage.prompt_tokens
        size = counted + again.tokens - query.tokens if counted else None
        limit = self._limit(again, self._thinks or ran_out(response), size)
        return read(read_message((yield from self._ask(again, limit))))

    def require_alive(self) -> Steps[None]:
        """Tells a row that the server cannot answer from a server that can answer none."""
        try:
            yield from self._probe(CHECK)
        except ServerError as error:
            url = self._connection.endpoint.url
            raise RunStoppedError(f"{url} has stopped answering: {error}") from None

    def _limit(self, query: Query, with_room: bool, prompt_tokens: int | None = None) -> int:
        """The most tokens for the reply. Room to think ends where the context does."""
        short = query.max_tokens + SPARE_TOKENS
        left = self._context - (prompt_tokens or query.tokens) - SPARE_TOKENS
        return max(short, min(short + THINKING_TOKENS, left)) if with_room else short

    def _ask(self, query: Query, limit: int) -> Steps[ChatResponse]:
        while True:
            yield query.tokens + limit
            try:
                response = self._send(query, limit)
                break
            except ServerError as error:
                if not error.blames_request:
                    raise
                if query.structured and blames_schema(str(error)):
                    query = replace(query, structured=False)
                elif limit // 2 > 2 * self._limit(query, with_room=False):
                    limit //= 2  # the context may be shorter than we know
                else:
                    raise
        self._thinks |= shows_thinking(response)  # some think only about the harder questions
        yield from self._require_same_model(response)
        if (yield from self._was_cut(query, read := response.usage.prompt_tokens or 0)):
            raise RowError(
                f"the server truncated the prompt to {read} tokens: give it a longer context, "
                "or state its length with --context-tokens"
            )
        return response

    def _probe(self, query: Query) -> Steps[ChatResponse]:
        yield query.tokens + SPARE_TOKENS
        return self._send(query, SPARE_TOKENS)

    def _send(self, query: Query, limit: int, *, retry: bool = True) -> ChatResponse:
        body, path = self._dialect.body(query, limit), "/chat/completions"
        response = self._connection.post(path, body, ChatResponse, query.tokens, retry=retry)
        if not response.choices[0].ending and response.usage.written >= limit:
            response.choices[0].finish_reason = "length"
        return response

    def _require_same_model(self, response: ChatResponse) -> Steps[None]:
        before = self.served_name
        if not (before and response.model) or response.model == before:
            return
        # A router picks a model for each prompt, so only the same prompt shows a change.
        if (now := (yield from self._probe(CHECK)).model) != before:
            self.is_outdated = True
            url = self._connection.endpoint.url
            raise RunStoppedError(f"{url} now serves {now} in place of {before}")

    def _was_cut(self, query: Query, read: int) -> Steps[bool]:
        """A slight cut leaves a plausible count, but then a longer prompt gets the same count."""
        estimate = estimate_tokens(query.prompt)
        if not read or read < fewest_tokens(query.prompt):
            return bool(read)
        is_longest = estimate > self._whole[0] or read > self._whole[1]
        at_usual_context = not 4 < read % 512 < 508
        if min(estimate, read) < LONG_PROMPT or not (is_longest or at_usual_context):
            return False
        longer = replace(query, prompt=query.prompt + " and so on" * 4)
        try:
            if 0 < ((yield from self._probe(longer)).usage.prompt_tokens or 0) <= read:
                return True
        except ServerError as error:
            if not error.blames_request:  # a server that refuses long prompts cuts none
                raise
        self._whole = (max(estimate, self._whole[0]), max(read, self._whole[1]))
        return False

    def _check(self) -> ChatResponse:
        retry = False  # a wrong address should be reported at once
        while True:
            try:
                limit = self._limit(CHECK, self._dialect.is_for_reasoning)
                return self._send(CHECK, limit, retry=retry)
            except ServerError as error:
                may_be_ours = error.status not in (None, 404, 429)
                if may_be_ours and self._dialect.give_up_named(str(error)):
                    continue
                if error.passing and not retry:
                    retry = True
                elif not (error.blames_request and self._dialect.give_up_guessed()):
                    raise self._unusable(error) from None

    def _unusable(self, error: ServerError) -> Exception:
        url, model = self._connection.endpoint.url, self._connection.model
        if error.passing:
            return RunStoppedError(f"{url} cannot answer now: {error}")
        hint = "" if url.endswith("/v1") else " (most servers' addresses end in /v1)"
        return UsageError(f"cannot use the model {model} at {url}{hint}: {error}")
