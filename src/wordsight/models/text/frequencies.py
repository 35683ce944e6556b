"""How common English words are, from the counts that come with TextBlob."""

import math
from functools import cache

from wordsight.models.text.parsers import TOKEN


def words_of(text: str) -> list[str]:
    return [token for token in TOKEN.findall(text.lower()) if token[-1].isalnum()]


def rarity(word: str) -> float:
    """Minus the log of the word's add-one unigram probability. It also serves as its IDF."""
    counts, total = _counts()
    return math.log(total / (counts.get(word, 0) + 1))


@cache
def _counts() -> tuple[dict[str, int], int]:
    from textblob.en import spelling

    counts = {word: spelling[word] for word in spelling}
    return counts, sum(counts.values()) + len(counts)
