"""Phrases from a spaCy pipeline's dependency trees."""

from collections.abc import Iterator, Sequence
from typing import Any

from wordsight.errors import UsageError, require
from wordsight.models.text.parsers import Kind, Parse, Word, in_order

_KINDS: dict[str, Kind] = {
    "NOUN": "NP",
    "PROPN": "NP",
    "PRON": "NP",
    "VERB": "VP",
    "ADP": "PP",
    "ADJ": "ADJP",
}
_PARTS_OF_A_NOUN = ("compound", "amod", "det")


class SpacyParser:
    def __init__(self, name: str) -> None:
        self.name = name
        try:
            self._pipeline = require("spacy", "spacy").load(name, exclude=["ner", "lemmatizer"])
        except (OSError, ValueError) as error:
            raise UsageError(
                f"there is no spaCy pipeline {name!r}: name a folder, or run "
                "python -m spacy download en_core_web_sm"
            ) from error
        if not self._pipeline.has_pipe("parser"):
            raise UsageError(f"the spaCy pipeline {name} has no dependency parser")

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        return [parse_of(document) for document in self._pipeline.pipe(texts)]


def parse_of(document: Any) -> Parse:
    words = tuple(Word(t.text, t.tag_, t.dep_) for t in document if not t.is_space)
    spans = {
        (kind, span.start_char, span.end_char)
        for kind, span in _phrases(document)
        if not span[0].tag_.startswith("W")
    }
    return Parse(words, in_order(document.text, spans))


def _phrases(document: Any) -> Iterator[tuple[Kind, Any]]:
    """Each head with its left dependents, and then with each right one in turn."""
    for head in document:
        if (kind := _KINDS.get(head.pos_)) is None or head.dep_ in _PARTS_OF_A_NOUN:
            continue
        if head.tag_ == "PRP$":
            continue
        start = head.i if kind in ("VP", "PP") else head.left_edge.i
        ends = [c.right_edge.i for c in head.rights if c.dep_ not in ("punct", "cc", "case")]
        for end in ends if kind == "PP" else [head.i, *ends]:
            yield kind, document[start : end + 1]
