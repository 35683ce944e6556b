"""What a finished reply says, without its thoughts and wrappers, and the tokens that spell it."""

import json
import math
import re
from dataclasses import dataclass

from wordsight.models.server.replies.phrases import NoAnswerError, declines
from wordsight.models.server.wire import Alternative, ChatResponse, Token
from wordsight.records import Reply

FINISHED = {"", "stop", "eos", "eos_token", "end_turn", "stop_sequence"}
RAN_OUT = {"length", "max_tokens", "model_length"}
UNKNOWN_LOGPROB = -9999.0  # OpenAI's mark for "too unlikely to say"

# Some chat templates open the block themselves, so that the reply only closes it.
_THOUGHT = r"(?:think|thinking|thought|reasoning)[>\]▷]"
_THOUGHTS = re.compile(
    rf"\A.*(?:[<\[◁]/{_THOUGHT}|final<\|message\|>)|(?:[<\[◁]{_THOUGHT}|<\|channel\|>).*\Z",
    re.DOTALL | re.IGNORECASE,
)
_MARKED = re.compile(
    r"(?:```|~~~)(?:[\w+-]*[ \t]*\r?\n)?(.*?)(?:```|~~~)"
    r"|<\|begin_of_box\|>(.*?)<\|end_of_box\|>"
    r"|<answer>(.*?)</answer>"
    r"|\\boxed\{(?:\\text\{)?([^{}]*)\}",
    re.DOTALL,
)
_SPECIAL_TOKEN = re.compile(r"<\|[^<>]*\|>|</s>|<(?:eos|end_of_\w+)>")


@dataclass(frozen=True)
class Said:
    text: str
    is_field: bool  # it stood in the JSON field for the answer
    visible: str  # the whole reply, less its thoughts
    tokens: tuple[Token, ...]  # empty where the server gave no log-probabilities

    def spelling(self, part: str) -> tuple[Token, ...]:
        """The tokens of a part of `text`. Those of thoughts come first, even of hidden ones."""
        pieces = [
            bytes(t.utf8) if t.utf8 else t.token.encode(errors="replace") for t in self.tokens
        ]
        whole = b"".join(pieces).decode(errors="surrogateescape")
        start = max(0, whole.rfind(self.visible))
        # The A of "Answer: A" is the second one, and a field's value follows its name.
        places = list(re.compile(rf"(?<!\w){re.escape(part)}(?!\w)").finditer(whole, start))
        if not places:
            return ()
        place = places[-1 if self.is_field or self.visible not in whole else 0]
        start, end = (len(whole[:n].encode(errors="surrogateescape")) for n in place.span())
        spelling, offset = [], 0
        for token, piece in zip(self.tokens, pieces, strict=True):
            if offset < end and offset + len(piece) > start:
                spelling.append(token)
            offset += len(piece)
        return tuple(spelling)

    def reply(self, part: str) -> Reply:
        logprobs = [known_logprob(token) for token in self.spelling(part)]
        known = [logprob for logprob in logprobs if logprob is not None]
        return Reply(part, sum(known) if known and known == logprobs else None)


def known_logprob(token: Alternative) -> float | None:
    logprob = token.logprob
    if logprob is None or not math.isfinite(logprob) or logprob <= UNKNOWN_LOGPROB:
        return None
    return min(logprob, 0.0)


def ran_out(response: ChatResponse) -> bool:
    return response.choices[0].ending in RAN_OUT


def shows_thinking(response: ChatResponse) -> bool:
    message = response.choices[0].message
    return (
        message.has_thoughts or response.usage.has_thoughts or bool(_THOUGHTS.search(message.text))
    )


def read_message(response: ChatResponse) -> Said:
    choice = response.choices[0]
    if choice.message.refusal or choice.ending.startswith("content_filter"):
        raise NoAnswerError("the server's model declined to answer")
    if choice.ending not in FINISHED:
        cause = "it ran out of tokens" if ran_out(response) else f"it ended with {choice.ending!r}"
        raise NoAnswerError(f"the server's reply was unfinished: {cause}")
    visible = _THOUGHTS.sub("", choice.message.text).strip()
    text = _SPECIAL_TOKEN.sub("", _marked_part(visible)).strip()
    field = _field(text)
    if field is not None:
        text = _SPECIAL_TOKEN.sub("", _marked_part(field)).strip()
    if not text:
        raise NoAnswerError("the server's reply was empty")
    tokens = (choice.logprobs.content if choice.logprobs else None) or []
    return Said(text, field is not None, visible, tuple(tokens))


def _marked_part(text: str) -> str:
    """What stands in a reply's only code fence or box, unless the rest of it declines."""
    marked = list(_MARKED.finditer(text))
    if len(marked) != 1 or declines(_MARKED.sub("", text)):
        return text
    return _marked_part("".join(marked[0].groups("")))


def _field(text: str) -> str | None:
    try:
        # A number stays as it was written: 69.20 is not 69.2.
        value = json.loads(text, parse_float=str, parse_int=str, strict=False)["answer"]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    if isinstance(value, bool):
        return json.dumps(value)
    # Half an emoji can be written in JSON, and in no file.
    return value.encode(errors="ignore").decode() if isinstance(value, str) else ""
