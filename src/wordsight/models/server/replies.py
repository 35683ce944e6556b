"""Finds the short answer in a chat model's reply, and the tokens that spell it."""

import math
import re
from dataclasses import dataclass

from wordsight.errors import RowError
from wordsight.models.server.wire import Alternative, ChatResponse, Token
from wordsight.records import Reply

# Some chat templates open the block themselves, so that the reply only closes it.
_THOUGHTS = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*\Z", re.DOTALL)
_LEAD_IN = re.compile(r"\A(?:the )?(?:short |final |correct )?answer(?: is\b:?|\**:)", re.I)
_MARKUP = " \t*`"
UNKNOWN_LOGPROB = -9999.0  # OpenAI's mark for "too unlikely to say"


@dataclass(frozen=True)
class Answer:
    text: str
    tokens: tuple[Token, ...]  # empty where the server gave no log-probabilities

    @property
    def reply(self) -> Reply:
        logprobs = [known_logprob(token) for token in self.tokens]
        known = [logprob for logprob in logprobs if logprob is not None]
        return Reply(self.text, sum(known) if known and known == logprobs else None)


def known_logprob(token: Alternative) -> float | None:
    logprob = token.logprob
    if logprob is None or not math.isfinite(logprob) or logprob <= UNKNOWN_LOGPROB:
        return None
    return min(logprob, 0.0)


def shows_thinking(response: ChatResponse) -> bool:
    message = response.choices[0].message
    details = response.usage.completion_tokens_details if response.usage else None
    return bool(
        message.reasoning
        or message.reasoning_content
        or (details and details.reasoning_tokens)
        or _THOUGHTS.search(message.content or "")
    )


def read_answer(response: ChatResponse) -> Answer:
    choice = response.choices[0]
    if choice.message.refusal or choice.finish_reason == "content_filter":
        raise RowError("the server's model declined to answer")
    visible = _THOUGHTS.sub("", choice.message.content or "").strip()
    lines = [_LEAD_IN.sub("", line.strip(_MARKUP)).strip(_MARKUP) for line in visible.splitlines()]
    # A line that ends in a colon only announces the answer.
    text = min(filter(None, lines), key=lambda line: line.endswith(":"), default="")
    if not text:
        cause = ": it ran out of tokens" if choice.finish_reason == "length" else ""
        raise RowError(f"the server's reply was empty{cause}")
    tokens = (choice.logprobs.content if choice.logprobs else None) or []
    return Answer(text, _tokens_of(text, visible, tokens))


def _tokens_of(text: str, visible: str, tokens: list[Token]) -> tuple[Token, ...]:
    """Thoughts come first among the tokens, even where the server keeps them out of the reply."""
    pieces = [bytes(token.utf8) if token.utf8 else token.token.encode() for token in tokens]
    start = b"".join(pieces).rfind(visible.encode())
    if start < 0:
        return ()
    # The A of "Answer: A" is the second one.
    found = re.search(rf"(?<!\w){re.escape(text)}(?!\w)", visible)
    start += len(visible[: found.start() if found else 0].encode())
    end = start + len(text.encode())
    spelling, offset = [], 0
    for token, piece in zip(tokens, pieces, strict=True):
        if offset < end and offset + len(piece) > start:
            spelling.append(token)
        offset += len(piece)
    return tuple(spelling)
