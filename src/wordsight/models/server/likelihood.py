"""Scores whole options, on a server that echoes a text with its log-probabilities."""

import math
from collections.abc import Sequence

from wordsight.errors import RowError, RunStoppedError
from wordsight.models.server.connection import Connection, ServerError
from wordsight.models.server.tokens import estimate_tokens
from wordsight.models.server.wire import EchoLogprobs, EchoResponse

# The server reads the prompt again for each option, so long lists of labels cost too much.
MOST_TOKENS = 100_000


def tokens_to_score(prompt: str, options: Sequence[str]) -> int:
    return (estimate_tokens(prompt) + 2) * (len(options) + 1) + estimate_tokens(" ".join(options))


def can_score(connection: Connection) -> bool:
    """Many servers accept `echo` and ignore it, so only real scores count."""
    for retry in (False, True):
        try:
            score(connection, "The colour of snow is", ["white", "black"], retry=retry)
        except ServerError as error:
            # 500 is how some servers refuse. A busy one must not cost the run its best scoring.
            if not error.passing or error.status in (500, 501):
                return False
        except (RowError, RunStoppedError):  # a key may be good for chat alone
            return False
        else:
            return True
    return False


def score(
    connection: Connection, prompt: str, options: Sequence[str], *, retry: bool = True
) -> tuple[float, ...]:
    # Unless it has to end, "cat" is always likelier than "cat food".
    nested = any(a != b and b.startswith(a) for a in options for b in options)
    ending = "\n" if nested else ""
    texts = [prompt, *(f"{prompt} {option}{ending}" for option in options)]
    body = {"prompt": texts, "echo": True, "logprobs": 1, "max_tokens": 0, "temperature": 0}
    tokens = tokens_to_score(prompt, options)
    response = connection.post("/completions", body, EchoResponse, tokens, retry=retry)
    echoes = sorted(response.choices, key=lambda choice: choice.index)
    if len(echoes) != len(texts) or not all(
        echo.text.endswith(text) for echo, text in zip(echoes, texts, strict=True)
    ):
        raise RowError("the server truncated or changed the text that it was to score")
    return tuple(_after(echoes[0].logprobs, echo.logprobs) for echo in echoes[1:])


def _after(prompt: EchoLogprobs, whole: EchoLogprobs) -> float:
    """Goes by tokens, since servers' text offsets are thrown off by special tokens."""
    pairs = enumerate(zip(prompt.tokens, whole.tokens, strict=False))
    start = next((i for i, (ours, theirs) in pairs if ours != theirs), len(prompt.tokens))
    logprobs = whole.token_logprobs[start:]
    total = sum(math.nan if logprob is None else logprob for logprob in logprobs)
    if not logprobs or not math.isfinite(total):
        raise RowError("the server gave no log-probabilities for an option")
    return total
