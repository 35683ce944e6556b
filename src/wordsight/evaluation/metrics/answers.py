"""Short answers: the VQA scoring rules, and the shaping of predictions to the references' form.

No function that shapes takes a reference, so shaping cannot peek.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import simplemma
import snowballstemmer

_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS)}
_WORDS = {digit: word for word, digit in _DIGITS.items()}
_ARTICLES = {"a", "an", "the"}
_PUNCTUATION = frozenset(';/[]"{}()=+\\_-><@`,?!')
_THOUSANDS = re.compile(r"\d,\d")
_PERIOD = re.compile(r"\.(?!\d)")
_STEMMER = snowballstemmer.stemmer("english")

# The contractions that the official rules restore when one apostrophe is missing.
_CONTRACTED = {
    "n't": "ai are ca could did does do had has have is might must need ought sha should was were "
    "wo would",
    "n't've": "could had might should would",
    "'ve": "could might must not should they we what where who would you",
    "'d": "he how it somebody someone something there they where who you",
    "'d've": "he it she somebody someone something there they we who you y'all",
    "'ll": "how it somebody someone something they what who why you y'all",
    "'re": "there they what why you",
    "'s": "he how somebody someone that there what when where who why",
    "": "ma'am o'clock 'ow's'at 'twas y'all",
}
_CONTRACTIONS = {
    word[:at] + word[at + 1 :]: word
    for ending, starts in _CONTRACTED.items()
    for word in (start + ending for start in starts.split())
    for at, character in enumerate(word)
    if character == "'"
}


def _one_line(answer: str) -> str:
    return answer.replace("\n", " ").replace("\t", " ").strip()


@lru_cache(maxsize=2**17)
def normalise(answer: str) -> str:
    """The VQA normalisation of punctuation, case, number words, articles and contractions."""
    answer = text = _one_line(answer)
    has_thousands = _THOUSANDS.search(answer)
    for mark in _PUNCTUATION.intersection(answer):
        joins_words = not (has_thousands or f"{mark} " in answer or f" {mark}" in answer)
        text = text.replace(mark, " " if joins_words else "")
    words = (
        "0" if word == "none" else _DIGITS.get(word, word)
        for word in _PERIOD.sub("", text).lower().split()
    )
    return " ".join(_CONTRACTIONS.get(word, word) for word in words if word not in _ARTICLES)


def _soft_accuracy(matches: int, references: int) -> float:
    """min(1, matches / 3), averaged over each way to leave one reference out."""
    kept = matches * min(3, matches - 1) + (references - matches) * min(3, matches)
    return kept / (3 * references)


def normalised_accuracy(prediction: str, references: Sequence[str]) -> float:
    matches = list(map(normalise, references)).count(normalise(prediction))
    return _soft_accuracy(matches, len(references))


def official_accuracy(prediction: str, references: Sequence[str]) -> float:
    """The official rules normalise neither side when all references agree."""
    distinct = {_one_line(reference) for reference in set(references)}
    if len(distinct) > 1:
        return normalised_accuracy(prediction, references)
    return _soft_accuracy(len(references) * (_one_line(prediction) in distinct), len(references))


def plain(answer: str) -> str:
    """Lower case, with no leading article and no closing punctuation."""
    words = answer.lower().strip().rstrip(".!?,;").split()
    return " ".join(words[1:] if len(words) > 1 and words[0] in _ARTICLES else words)


def with_digits(answer: str) -> str:
    return " ".join(_DIGITS.get(word, word) for word in plain(answer).split())


def with_number_words(answer: str) -> str:
    return _WORDS.get(plain(answer), plain(answer))


def stemmed(answer: str) -> str:
    """OK-VQA's references have no plurals, -ing or possessives, unless they hold a digit."""
    answer = with_digits(answer)
    if any(map(str.isdigit, answer)):
        return answer
    return " ".join(_stem(word.removesuffix("'s")) for word in normalise(answer).split())


def _stem(word: str) -> str:
    if len(word) > 3 and word.endswith(("s", "ing")):
        word = simplemma.lemmatize(word, lang="en").lower()
    # A dictionary keeps nouns such as "fishing" whole, where OK-VQA has "fish".
    if word.endswith("ing") and simplemma.is_known(stem := _STEMMER.stemWord(word), lang="en"):
        return str(stem)
    return word
