"""Make replies short and clean, and tell which of them say the same thing."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from wordsight.cases import Case
from wordsight.models.text.abbreviations import ABBREVIATIONS
from wordsight.reason.probabilities import log_sum
from wordsight.records import Reply

T = TypeVar("T")

_REPLY_COUNTS = (1, 8, 32)
_LEAD_IN = re.compile(r"^(?:(?:the |short )?answer(?: is|\s*:)\s*)+")
_ECHOED_CONFIDENCE = re.compile(r"\s*\((?:[01]\.\d*|\d+%)\)?.*")
_NO_ABBREVIATION = "".join(rf"(?<!\b{word})" for word in sorted(ABBREVIATIONS) if len(word) > 3)
_NEXT_SENTENCE = re.compile(rf"(?=[.!?])(?<=\w{{4}}){_NO_ABBREVIATION}[.!?]\s.*")
_ARTICLE = re.compile(r"^(?:(?:a|an|the) +)+(?=\w)")
# Flan-T5 at times takes a question for multiple choice, and replies "(iii)" or "b)".
_OPTION_MARK = re.compile(r"[\[(]?(?:[ivx]+|[a-e\d])[\])]|iii")
_BARE_MARK = re.compile(r"[ivx]+|[a-e]")
_EDGES = " \"'`*“”.,;:!?"
_NEGATIONS = {"no", "not", "non", "neither", "never", "t"}  # the last is from "isn't"
_DOUBTS = {"cannot", "unable", "unclear", "sorry", "whether", "if"}
_SUBJECTS = {"it", "there", "he", "she", "they", "this", "that", "the"}
_NUMBERED = re.compile(r"\(?(\d{1,3})(?:[.):]+(?!\d)|\s|$)(.*)")
_COLOURS = "red orange yellow green blue purple pink brown black white gray grey silver gold tan"
_PERCEPTS = {"yes", "no", "and", *_COLOURS.split()}
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten"
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())}


def clean(reply: str) -> str:
    """From " The answer is: A hair dryer." to "hair dryer"."""
    text = " ".join(reply.strip().partition("\n")[0].lower().split())
    previous = None
    while text != previous:
        previous = text
        text = _NEXT_SENTENCE.sub("", _ECHOED_CONFIDENCE.sub("", text))
        text = _ARTICLE.sub("", _LEAD_IN.sub("", _trim(text)))
    return text


def _trim(text: str) -> str:
    decimal_point = "0" if re.match(r"\.\d", text) else ""
    return (decimal_point + text).strip(_EDGES)


def meaning(answer: str) -> str:
    """Equal for answers that differ only in case, articles, punctuation or a number's spelling."""
    words = re.findall(r"-?\d+(?:[.:/]\d+)*|[^\W\d]+|[^\w\s.,;:!?'\"-]", clean(answer))
    return " ".join(_DIGITS.get(word, word) for word in words)


def is_answer(reply: str) -> bool:
    return bool(meaning(reply)) and not _OPTION_MARK.fullmatch(clean(reply))


def without_marks(replies: Sequence[Reply]) -> list[Reply]:
    """Behind "(iii)", even a plain "a" or "iv" is a mark, and no vitamin or drip."""
    is_exam = any(_OPTION_MARK.fullmatch(clean(reply.text)) for reply in replies[:1])
    return [
        reply
        for reply in replies
        if is_answer(reply.text) and not (is_exam and _BARE_MARK.fullmatch(clean(reply.text)))
    ]


def ask_until_answered(asked: Sequence[T], ask: Callable[[Sequence[T], int], Sequence[T]]) -> None:
    """`ask` gets ever more replies to each, and returns those that still have no answer."""
    for count in _REPLY_COUNTS:
        asked = ask(asked, count)


def is_struck(case: Case, answer: str) -> bool:
    return meaning(answer) in map(meaning, case.item.struck)


def is_perceptual(answer: str) -> bool:
    """Whether an answer is a yes or no, a small count or a colour."""
    return all(word in _PERCEPTS or word in _DIGITS.values() for word in meaning(answer).split())


def capitalised(answer: str) -> str:
    """As the vision model writes its answers."""
    return answer[:1].upper() + answer[1:]


def pooled(replies: Iterable[Reply]) -> list[Reply]:
    """Clean answers with their variants' probabilities added up, under the first one's wording."""
    variants: dict[str, list[Reply]] = {}
    for reply in replies:
        if is_answer(reply.text):
            variants.setdefault(meaning(reply.text), []).append(reply)
    answers = []
    for group in variants.values():
        known = [reply.logprob for reply in group if reply.logprob is not None]
        answers.append(Reply(clean(group[0].text), log_sum(known) if known else None))
    return answers


def matching_choice(reply: str, choices: Sequence[str], numbered: Sequence[str] = ()) -> str | None:
    """The choice that a reply starts with, or else the only one that it names and affirms.

    `numbered` holds the choices as the prompt numbered them, from 1. A number then names one.
    """
    if reply.strip() in choices:
        return reply.strip()
    if (mark := _NUMBERED.match(clean(reply))) and 0 < int(mark[1]) <= len(numbered):
        choice = numbered[int(mark[1]) - 1]
        agrees = not meaning(mark[2]) or matching_choice(mark[2], choices) == choice
        return choice if agrees and choice in choices else None
    said = f" {meaning(reply)} "
    phrases = {choice: f" {meaning(choice)} " for choice in choices if meaning(choice)}
    named = [choice for choice, phrase in phrases.items() if said.startswith(phrase)]
    named = [choice for choice in named if not _only_negates(choice, reply, choices)]
    if not named and (_NEGATIONS | _DOUBTS).isdisjoint(said.split()):
        named = [choice for choice, phrase in phrases.items() if phrase in said]
    # "not" is no second answer in "not hateful".
    best = [a for a in named if not any(a != b and phrases[a] in phrases[b] for b in named)]
    return best[0] if len(best) == 1 else None


def _only_negates(choice: str, reply: str, choices: Sequence[str]) -> bool:
    """The first word of "no idea" or "not sure" is no answer. That of "not hateful" may be."""
    first, _, rest = clean(reply).partition(" ")
    if first != meaning(choice) or first not in _NEGATIONS or not rest[:1].isalpha():
        return False
    following = meaning(rest.split()[0])
    return following not in _SUBJECTS and following not in map(meaning, choices)
