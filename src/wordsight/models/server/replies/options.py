"""Scores options from one chat reply: what the model wrote, and what it nearly wrote."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from string import ascii_lowercase, ascii_uppercase

from wordsight.models.protocols import Completion
from wordsight.models.server.replies.message import Said, known_logprob
from wordsight.models.server.replies.phrases import bare, no_answer
from wordsight.models.server.wire import Token
from wordsight.records import Reply

LEAST_PROBABILITY = 1e-9  # for an option that is not among the server's alternatives
_DRESSING = re.compile(r"""[\s*`"'.!():{}]""")
_LETTER = re.compile(r"(?:[Oo]ption )?\(?([A-Z])(?:(?:[.):*]+| [-(])(.*))?")
_ARTICLE = re.compile(r"\A(?:an?|the) ", re.IGNORECASE)


def can_letter(options: Sequence[str]) -> bool:
    """Letters would be mistaken for options that are letters themselves, such as grades."""
    lettered = any(len(name := _bare(option)) == 1 and "a" <= name <= "z" for option in options)
    return len(options) <= len(ascii_uppercase) and not lettered


def with_letters(prompt: str, options: Sequence[str]) -> str:
    lines = [
        prompt.removesuffix("Answer:").rstrip(),
        *(f"{ascii_uppercase[i]}. {' '.join(option.split())}" for i, option in enumerate(options)),
        "Reply with the letter of the right option.",
        "Answer:",
    ]
    return "\n".join(lines)


def choose(said: Said, options: Sequence[str], *, lettered: bool) -> Completion:
    """The whole reply has to be an option, its letter, or the two together."""
    labels = {_bare(option): option for option in options}
    letters = dict(zip(ascii_lowercase, options, strict=False)) if lettered else {}
    # Asked for a letter, a model still spends some of its probability on the labels themselves.
    names = labels | letters
    text = said.text if said.text in options else bare(said.text)
    if _bare(text) not in labels:
        text = _without_addition(text, labels, letters)
    written = _bare(text)
    alike = len(labels) < len(set(options))  # such as "1.5" and "15"
    if not written or written not in names or (alike and written not in letters):
        if text in options:
            return Completion(replies=(said.reply(text),))
        raise no_answer(said.text, "is none of the allowed answers")
    reply, tokens = Reply(names[written], said.reply(text).logprob), said.spelling(text)
    if reply.logprob is None or not all(token.top_logprobs for token in tokens):
        return Completion(replies=(reply,))
    odds = dict.fromkeys(options, LEAST_PROBABILITY)
    for name, odd in _odds(tokens, names, letters, written).items():
        odds[names[name]] += odd
    return Completion((reply,), tuple(min(math.log(odds[option]), 0.0) for option in options))


def _without_addition(text: str, labels: Mapping[str, str], letters: Mapping[str, str]) -> str:
    """From "B. dog" to "B", if B is the dog's letter, and from "a dog" to "dog"."""
    if (both := _LETTER.fullmatch(text)) and (option := letters.get(both[1].lower())):
        return both[1] if _bare(both[2] or option) == _bare(option) else text
    noun = _ARTICLE.sub("", text)
    return noun if len(noun) > 1 and _bare(noun) in labels else text


def _odds(
    tokens: Sequence[Token], names: Collection[str], letters: Collection[str], written: str
) -> dict[str, float]:
    """Follows the reply token by token. Each turn not taken counts for the names that lie there."""
    odds = dict.fromkeys(names, 0.0)
    said, reached = "", 1.0
    for token in tokens:
        if sum(name.startswith(said) for name in names) < 2:
            break
        for other in token.top_logprobs or ():
            logprob = known_logprob(other)
            if other.token == token.token or logprob is None:
                continue
            start = said + _bare(other.token)
            is_whole = start == said or start in letters
            fitting = [n for n in names if (n == start if is_whole else n.startswith(start))]
            for name in fitting:
                odds[name] += reached * math.exp(logprob) / len(fitting)
        said += _bare(token.token)
        reached *= math.exp(known_logprob(token) or 0.0)
    odds[written] += reached
    return odds


def _bare(text: str) -> str:
    return _DRESSING.sub("", text).casefold()
