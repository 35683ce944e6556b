"""Warn where a model that knows only English had to read another language."""

import re
from collections.abc import Sequence
from functools import lru_cache

from wordsight.cases import Case, live
from wordsight.models.server.model import PREFIX

# Families that were trained on English. The user has chosen any other model for their language.
_ENGLISH_ONLY = re.compile(r"flan-t5|smollm2?-|smolvlm|t0pp|\bopt-|\bblip", re.IGNORECASE)
# Frequent in English, and not words of its neighbours, as "was", "in" and "a" are.
_PLAINLY_ENGLISH = re.compile(
    r"\b(?:the|this|that|these|those|there|what|which|who|whose|where|when|why|how|does|did|are|"
    r"and|with|from|it|its|you|your|they|their|she|his|any|is an?|is he)\b",
    re.IGNORECASE,
)
_WORDS_FOR_EACH_PLAIN_ONE = 8
_NOT_PROSE = re.compile(r"[@#]\w+|\w+://\S+")
_WORD = re.compile(r"[¿¡]?[^\W\d_]+")
_SAMPLE_CHARACTERS = 1000
# In log-odds against English. Below it lie English headlines and names.
_LEAST_LEAD = 7.0
# Nigerian Pidgin and "no language": what terse English is most often taken for.
_LIKE_ENGLISH = ("en", "pcm", "zxx")


def warn_of_language(cases: Sequence[Case]) -> None:
    """Call it last: only the prompts show which model read what."""
    for case in live(cases):
        calls = [call for call in case.calls if _knows_only_english(call.model)]
        item = case.item
        given = {"question": item.question, "text": item.text, "description": item.description}
        for field, text in given.items():
            opening = (text or "").split()[:3]  # a prompt may have the text cut, or on one line
            readers = (call.model for call in calls if all(w in call.prompt for w in opening))
            if text and (reader := next(readers, None)) and is_foreign(text[:_SAMPLE_CHARACTERS]):
                case.warnings.append(
                    f"The {field} seems not to be in English, the only language of {reader}."
                )


@lru_cache(maxsize=1024)  # a question is often the same in every row
def is_foreign(text: str) -> bool:
    words = _WORD.findall(_NOT_PROSE.sub(" ", text))
    prose = " ".join(words)
    plain = len(_PLAINLY_ENGLISH.findall(prose))
    if prose.isascii() and plain * _WORDS_FOR_EACH_PLAIN_ONE >= len(words):
        return False
    if prose.startswith(("¿", "¡")):  # Spanish, however short
        return True
    import py3langid  # here, so that a run in plain English does not wait for its model

    scores = dict(py3langid.rank(prose))
    english = max(scores[language] for language in _LIKE_ENGLISH)
    return bool(max(scores.values()) - english >= _LEAST_LEAD)


def _knows_only_english(model: str) -> bool:
    return not model.startswith(PREFIX) and bool(_ENGLISH_ONLY.search(model))
