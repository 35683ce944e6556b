"""Which phrase of a description may take the place of which phrase of a question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from wordsight.models.text.frequencies import rarity, words_of
from wordsight.models.text.parsers import Phrase
from wordsight.reason.answers import capitalised
from wordsight.records import Rewrite
from wordsight.settings import Settings

_POINTS = re.compile(r"(?:(the)|this|that|these|those|it|they|them|he|she|him|her)\b", re.I)
_CONTENT_RARITY = 7  # commoner words, such as "with" and "two", name nothing


@dataclass(frozen=True, slots=True)
class Edit:
    old: Phrase  # of the original question, however many edits came before
    new: Phrase

    @property
    def resolves(self) -> bool:
        """Whether the old phrase, such as "this" or "they", says little without the image."""
        match = _POINTS.match(self.old.text)
        return bool(match and not match[1])

    def may_follow(self, earlier: Sequence["Edit"]) -> bool:
        """Algorithm 1 uses the description's phrases in order. No words are used twice."""
        return all(
            self.new.start >= each.new.end
            and (self.old.start >= each.old.end or self.old.end <= each.old.start)
            for each in earlier
        )


def possible_edits(
    question: str, asked: Sequence[Phrase], seen: Sequence[Phrase], settings: Settings
) -> list[Edit]:
    """Edits that break syntactic invariance would score zero, so they are never made."""
    if settings.rq_phrases != "all":
        asked = [phrase for phrase in asked if phrase.kind == "NP"]
    if settings.rq_phrases == "pointing":
        known = set(words_of(question))
        asked = [phrase for phrase in _innermost(asked) if _POINTS.match(phrase.text)]
        seen = [phrase for phrase in seen if _rarest(phrase, known) > _CONTENT_RARITY]
    any_kind, filters = "syntax" in settings.rq_without, settings.rq_filters
    return [
        Edit(old, new)
        for new in seen
        for old in asked
        if (any_kind or old.kind == new.kind)
        and old.text.casefold() != new.text.casefold()
        and ("longer" not in filters or len(new.text.split()) >= len(old.text.split()))
        and ("rarer" not in filters or _rarest(new, set()) > _rarest(old, set()))
    ]


def edited(question: str, edits: Sequence[Edit]) -> Rewrite:
    text, spans, done = "", [], 0
    for edit in sorted(edits, key=lambda edit: edit.old.start):
        text += question[done : edit.old.start]
        new = edit.new.text if text else capitalised(edit.new.text)
        spans.append((len(text), len(text) + len(new)))
        text, done = text + new, edit.old.end
    return Rewrite(text + question[done:], tuple(spans))


def _innermost(phrases: Sequence[Phrase]) -> list[Phrase]:
    """Of "the man on the left" and "the man", the second: where he stands still matters."""
    return list({phrase.start: phrase for phrase in phrases}.values())


def _rarest(phrase: Phrase, ignored: set[str]) -> float:
    return max((rarity(word) for word in words_of(phrase.text) if word not in ignored), default=0)
