"""Sentences to tagged words and typed phrases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

Kind: TypeAlias = Literal["NP", "VP", "PP", "ADJP"]


TOKEN = re.compile(r"\w+(?=n['\u2019]t\b)|n['\u2019]t\b|['\u2019]s\b|\w+(?:[-.]\w+)*|\S", re.I)


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    tag: str  # Penn Treebank part of speech
    role: str  # dependency label, or else the word's place in its phrase


@dataclass(frozen=True, slots=True)
class Phrase:
    kind: Kind
    start: int  # in characters
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Parse:
    words: tuple[Word, ...]
    phrases: tuple[Phrase, ...]  # left to right, outer first


class Parser(Protocol):
    @property
    def name(self) -> str: ...

    def parse(self, texts: Sequence[str]) -> list[Parse]: ...


def in_order(text: str, spans: set[tuple[Kind, int, int]]) -> tuple[Phrase, ...]:
    ordered = sorted(spans, key=lambda span: (span[1], -span[2], span[0]))
    return tuple(Phrase(kind, start, end, text[start:end]) for kind, start, end in ordered)
