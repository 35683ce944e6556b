"""Find English phrases with TextBlob's lexicon and a small grammar: nothing to download.

Each word becomes one letter, so that rules are regular expressions over a sentence's letters:
D determiner, T this or that, W what or which, Q number, J adjective, N noun, Z plural noun,
S 's, P pronoun, V verb, G participle, B be or have, M do or a modal, R adverb, I preposition,
O to, C and, and a full stop for anything else.
"""

import re
from collections.abc import Iterator, Sequence

from textblob.en import parser as lexicon

from wordsight.models.text.parsers import TOKEN, Kind, Parse, Word, in_order
from wordsight.settings.rewriting import BUILT_IN_PARSER

MAX_LINKS = 3  # "a man | on a horse | in a field | near a barn"


def _letters(groups: dict[str, str]) -> dict[str, str]:
    return {member: letter for letter, members in groups.items() for member in members.split()}


_BY_WORD = _letters(
    {
        "T": "this that these those",
        "W": "what which whose",
        "B": "is are was were be been being am has have had",
        "M": "do does did",
        "P": "someone something somebody",
        "S": "'s \u2019s",
        "I": "near next inside outside",
    }
)
_BY_TAG = _letters(
    {
        "D": "DT PRP$ PDT",
        "Q": "CD",
        "J": "JJ JJR JJS",
        "N": "NN NNP FW",
        "Z": "NNS NNPS",
        "P": "PRP",
        "V": "VB VBP VBZ",
        "G": "VBG VBN VBD",
        "M": "MD",
        "R": "RB RBR RBS",
        "I": "IN RP",
        "O": "TO",
        "C": "CC",
    }
)
_REPAIRED_TAGS = {"N": "NN", "V": "VB", "J": "JJ"}
# The lexicon knows a word's commonest tag only. Group 1 of each rule gets the new letter.
_REPAIRS = [
    (re.compile(pattern), letter)
    for pattern, letter in [
        (r"[DQ]J*(G)(?=J*[NZ])", "J"),  # a parked car
        (r"[DQS]J*([VGM])", "N"),  # the stand
        (r"[IT]J*(V)(?=[BMIG]|\.?$)", "N"),  # of drink
        (r"[DT]J*(J)(?=[BMIG]|\.?$)", "N"),  # this material
        (r"I(J)(?=I)", "N"),  # on top of
        (r"(?<=[IB])D([IR])(?=[BMIOG]|\.?$)", "N"),  # in the back
        (r"M(?:P|T?|[DT]?[JNZ]*[NZ]R+)([NZ])(?=[DTIPO]|\.?$)", "V"),  # do you use
        (r"M[DT]?[QJ]*[NZ]+R*(N)(?![^.]*V)", "V"),  # does this animal cause
        (r"O(N)(?=[DTP])", "V"),  # to ride this
        (r"N(Z)(?=[DT])", "V"),  # a man rides a horse
    ]
]
_CORE = r"Q*(?:R?J(?:C?J)*)?[NZ][NZJ]*(?<!J)"
_NOUN_PHRASE = re.compile(rf"(?:D?[DTW])?{_CORE}(?:S{_CORE})*|P(?:CP)?|(?<![NZ])T|D?Q")
_LINK = re.compile(r"C|G?R?[IO]+|G")
_LEAD = {"PP": re.compile(r"[IO]+$"), "VP": re.compile(r"[VG]R?[IO]*$")}
_ALONE = {"VP": re.compile(r"[VG]"), "ADJP": re.compile(r"R*J(?:C?J)*")}

Span = tuple[Kind, int, int]


class RuleParser:
    name = BUILT_IN_PARSER

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        return [_parse(text) for text in texts]


def _parse(text: str) -> Parse:
    tokens = list(TOKEN.finditer(text))
    lowered = [token[0].lower() for token in tokens]
    tags = [tag for _, tag in lexicon.find_tags(lowered)]
    pairs = zip(lowered, tags, strict=True)
    first = "".join(_BY_WORD.get(word) or _BY_TAG.get(tag, ".") for word, tag in pairs)
    letters = _repaired(first)
    bases = [match.span() for match in _NOUN_PHRASE.finditer(letters)]
    roles = list(letters)
    for start, end in bases:
        roles[start:end] = ["modifier"] * (end - start - 1) + ["head"]
    words = [
        Word(token[0], tag if old == new else _REPAIRED_TAGS[new], role)
        for token, tag, old, new, role in zip(tokens, tags, first, letters, roles, strict=True)
    ]
    spans = {(k, tokens[i].start(), tokens[j - 1].end()) for k, i, j in _phrases(letters, bases)}
    return Parse(tuple(words), in_order(text, spans))


def _repaired(letters: str) -> str:
    for pattern, letter in _REPAIRS:
        marks = list(letters)
        for match in pattern.finditer(letters):
            marks[match.start(1)] = letter
        letters = "".join(marks)
    return letters


def _phrases(letters: str, bases: list[tuple[int, int]]) -> Iterator[Span]:
    outside = list(letters)
    for n, (start, end) in enumerate(bases):
        outside[start:end] = "." * (end - start)
        if letters[start] == "W":
            continue  # "what colour" is what is asked, not something in the picture
        if (owner := letters.find("S", start, end)) > 0:
            yield "NP", start, owner
        for stop in _ends(letters, bases[n : n + MAX_LINKS + 1]):
            yield "NP", start, stop
            for kind in ("PP", "VP"):
                if lead := _LEAD[kind].search(letters, bases[n - 1][1] if n else 0, start):
                    yield kind, lead.start(), stop
    for alone in ("VP", "ADJP"):
        for match in _ALONE[alone].finditer("".join(outside)):
            yield alone, *match.span()


def _ends(letters: str, bases: list[tuple[int, int]]) -> Iterator[int]:
    """Where a noun phrase that starts with the first of these simple ones may end."""
    end = bases[0][1]
    yield end
    for start, next_end in bases[1:] if letters[end - 1] not in "PT" else ():
        if letters[start] == "W" or not _LINK.fullmatch(letters, end, start):
            return
        yield (end := next_end)
