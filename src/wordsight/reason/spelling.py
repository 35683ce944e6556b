"""Labels as the models read and write them, whatever the user's spelling."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from wordsight.errors import RowError
from wordsight.files.templates import Template
from wordsight.models.protocols import LanguageModel
from wordsight.reason.answers import capitalised


@lru_cache(maxsize=4096)
def plain_label(label: str) -> str:
    words = unicodedata.normalize("NFC", label).replace("_", " ").lower().split()
    if len(words) == 1 and re.fullmatch(r"-?\d+\.0", words[0]):  # as pandas saves a whole number
        return words[0][:-2]
    return " ".join(words) or label


def is_verdict(labels: Sequence[str]) -> bool:
    return len(labels) <= 4 and set(map(plain_label, labels)) in ({"yes", "no"}, {"true", "false"})


def spoken(labels: Sequence[str], template: Template | None = None) -> dict[str, str]:
    """`Indoor`, `INDOOR` and `indoor` are one label. Case is kept only where it means something."""
    if template and template.words:
        return _in_template(labels, template)
    is_shouted = all(label == label.upper() for label in labels)

    def word(label: str) -> str:
        is_name = label[1:] != label[1:].lower() and not label.istitle()  # "USA", "iPhone"
        return label if is_name and not is_shouted else plain_label(label)

    if all(len(label) == 1 for label in labels):  # grades
        return {label: label for label in labels}
    words = {label: word(label) for label in labels}
    return words if len(set(words.values())) == len(words) else {each: each for each in labels}


def other_spellings(words: Sequence[str], template: Template) -> tuple[str, ...]:
    """A model follows a template's lead: it may capitalise a label, or give its number."""
    capitals = tuple(map(capitalised, words))
    listed = list(dict.fromkeys(template.words.values()))
    numbers = tuple(f"{listed.index(word) + 1}." for word in words if listed)
    return (capitals if set(capitals).isdisjoint(words) else ()) + numbers


def check_choices(choices: Sequence[str], llm: LanguageModel, template: Template | None) -> None:
    """Raises RowError for choices that the LLM could not tell apart."""
    seen: dict[str, str] = {}
    for choice, word in spoken(choices, template).items():
        read = " ".join(llm.readable(word).split())
        if seen.setdefault(read, choice) != choice:
            raise RowError(
                f"{llm.name} cannot tell {seen[read]!r} from {choice!r}: reword one of them"
            )


def _in_template(labels: Sequence[str], template: Template) -> dict[str, str]:
    if strays := [label for label in labels if plain_label(label) not in template.words]:
        known = ", ".join(template.words)
        raise RowError(f"the template has its own labels ({known}), and {strays[0]!r} is not one")
    return {label: template.words[plain_label(label)] for label in labels}
