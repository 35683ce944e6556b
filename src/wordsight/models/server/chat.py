"""Chat requests, in the dialect that the server takes."""

from typing import Any

from wordsight.errors import RowError, RunStoppedError, UsageError
from wordsight.models.server.connection import Connection, ServerError
from wordsight.models.server.replies import Answer, read_answer, shows_thinking
from wordsight.models.server.tokens import estimate_tokens, fewest_tokens
from wordsight.models.server.wire import ChatResponse

SYSTEM_MESSAGE = (
    "Reply with the answer alone, in as few words as possible, with no explanation. "
    "If you are unsure, give your best guess."
)
CHECK_PROMPT = "Question: What colour is snow?\nAnswer:"
SPARE_TOKENS = 24  # chat models wrap an answer in markup and lead-ins
THINKING_TOKENS = 4096


class Chat:
    """Making one checks the server: it gives up each parameter that the server refuses."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._parameters: dict[str, Any] = {"temperature": 0, "logprobs": True, "top_logprobs": 20}
        self._limit_name = "max_tokens"
        self._takes_system_message = True
        self._thinks = False
        response = self._check()
        self._thinks |= shows_thinking(response)
        logprobs = response.choices[0].logprobs
        self.gives_alternatives = bool(
            logprobs and logprobs.content and logprobs.content[0].top_logprobs
        )
        self.counts_tokens = bool(_tokens_read(response))
        self.served_model = response.model or connection.model

    def answer(self, prompt: str, max_tokens: int) -> Answer:
        had_room_to_think = self._thinks
        response = self._send(prompt, self._reply_limit(max_tokens))
        ran_out = response.choices[0].finish_reason == "length"
        if ran_out and not had_room_to_think and shows_thinking(response):
            self._thinks = True  # some models think only about the harder questions
            response = self._send(prompt, self._reply_limit(max_tokens))
        if self._was_cut(prompt, read := _tokens_read(response)):
            raise RowError(
                f"the server truncated the prompt to {read} tokens: give it a longer context, "
                "or state its length with --context-tokens"
            )
        return read_answer(response)

    def most_tokens(self, prompt: str, max_tokens: int) -> int:
        return estimate_tokens(SYSTEM_MESSAGE + prompt) + self._reply_limit(max_tokens) + 50

    def require_alive(self) -> None:
        """Tells a row that the server cannot answer from a server that can answer none."""
        try:
            self._send(CHECK_PROMPT, self._reply_limit(0))
        except ServerError as error:
            url = self._connection.endpoint.url
            raise RunStoppedError(f"{url} has stopped answering: {error}") from None

    def _reply_limit(self, max_tokens: int) -> int:
        return max_tokens + SPARE_TOKENS + (THINKING_TOKENS if self._thinks else 0)

    def _send(self, prompt: str, limit: int, *, retry: bool = True) -> ChatResponse:
        turns = [("system", SYSTEM_MESSAGE), ("user", prompt)]
        if not self._takes_system_message:
            turns = [("user", f"{SYSTEM_MESSAGE}\n\n{prompt}")]
        messages = [{"role": role, "content": content} for role, content in turns]
        body = {"messages": messages, self._limit_name: limit, **self._parameters}
        return self._connection.post("/chat/completions", body, ChatResponse, retry=retry)

    def _was_cut(self, prompt: str, read: int) -> bool:
        if not read:
            return False
        if read < fewest_tokens(prompt):
            return True
        # A slight cut leaves a plausible count, but one that sits at a context length.
        # If it is a cut, a longer prompt gets the same count.
        if read < 500 or 4 < read % 512 < 508:
            return False
        return _tokens_read(self._send(prompt + " and so on" * 4, self._reply_limit(0))) == read

    def _check(self) -> ChatResponse:
        retry = False  # a wrong address should be reported at once
        while True:
            try:
                return self._send(CHECK_PROMPT, self._reply_limit(0), retry=retry)
            except ServerError as error:
                if error.passing and not retry:
                    retry = True
                elif not self._give_up_parameter(error):
                    raise self._unusable(error) from None

    def _give_up_parameter(self, error: ServerError) -> bool:
        if error.status in (None, 404):
            return False
        complaint, parameters = str(error).lower(), self._parameters
        if "max_completion_tokens" in complaint and self._limit_name == "max_tokens":
            self._limit_name, self._thinks = "max_completion_tokens", True
        elif "temperature" in complaint and "temperature" in parameters:
            del parameters["temperature"]
        elif ("system" in complaint or "alternate" in complaint) and self._takes_system_message:
            self._takes_system_message = False
        elif "top_logprobs" in complaint and parameters.get("top_logprobs", 0) > 5:
            parameters["top_logprobs"] = 5
        elif ("logprobs" in complaint or error.blames_request) and "logprobs" in parameters:
            del parameters["logprobs"], parameters["top_logprobs"]
        else:
            return False
        return True

    def _unusable(self, error: ServerError) -> Exception:
        url, model = self._connection.endpoint.url, self._connection.model
        if error.passing:
            return RunStoppedError(f"{url} cannot answer now: {error}")
        hint = "" if url.endswith("/v1") else " (most servers' addresses end in /v1)"
        return UsageError(f"cannot use the model {model} at {url}{hint}: {error}")


def _tokens_read(response: ChatResponse) -> int:
    return (response.usage.prompt_tokens if response.usage else None) or 0
