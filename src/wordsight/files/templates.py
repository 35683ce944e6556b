"""Prompts given whole: the five of Hakimov and Schlangen (2023), or a user's own."""

import os
import re
import string
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.files.text import read_text

SLOTS = ("image", "left", "right", "text", "question", "labels", "examples")
MAX_TEMPLATE_BYTES = 100_000


@dataclass(frozen=True)
class Template:
    """The layout is header, examples, query. An example is the query followed by its answer."""

    header: str
    query: str
    # A template that spells out its own labels: the word that it uses for each of ours.
    words: Mapping[str, str] = field(default_factory=dict)

    @property
    def slots(self) -> set[str]:
        return set(_slots(self.header + self.query))


def _labelling(subject: str, task: str, labels: list[str], query: str, **others: str) -> Template:
    """`others` are further spellings of the labels."""
    listed = "\n".join(f"{n}. {label.capitalize()}" for n, label in enumerate(labels, 1))
    header = (
        f"Given an image context {subject}and text, answer the given question. "
        f"The task is to classify whether the {task}\nPossible labels:\n{listed}"
    )
    spellings = {name.replace("_", " "): label for name, label in others.items()}
    return Template(header, query, {label: label for label in labels} | spellings)


_POST = (
    "Text: {text}\nImage context: {image}\n"
    "Question: What is the label of the given image context and text "
)
PAPER_TEMPLATES = {
    "mami": _labelling(
        "",
        "context is hateful towards women (includes misogynistic tone).",
        ["hateful", "not"],
        _POST + "(hateful, not)?\nAnswer:",
        not_hateful="not",
        misogynous="hateful",
        not_misogynous="not",
    ),
    "hateful-memes": _labelling(
        "",
        "content is hateful towards any group of people.\n",
        ["hateful", "not"],
        _POST + "(hateful, not)?\nAnswer:",
        not_hateful="not",
    ),
    "mvsa": _labelling(
        "",
        "context has positive, negative or neutral sentiment.\n",
        ["positive", "negative", "neutral"],
        _POST + "(positive, negative, neutral) ?\nAnswer:",
    ),
    "nlvr2": _labelling(
        "for two images (left and right) ",
        "given text is true or false.\n",
        ["true", "false"],
        "Text: {text}\nLeft Image context: {left}\nRight Image context: {right}\n"
        "Question: What is the label of the given left image context, right image context, "
        "and text (true, false)?\nAnswer:",
    ),
    "okvqa": Template(
        "Answer the following question given an image context.",
        "Image context: {image}\nQuestion: {question}\nAnswer:",
    ),
}


def is_template_file(given: str) -> bool:
    return given not in PAPER_TEMPLATES and "{" not in given


def load_template(given: str) -> Template:
    """`given` is a name, a file, or the template itself."""
    if given in PAPER_TEMPLATES:
        return PAPER_TEMPLATES[given]
    text = _read(given) if is_template_file(given) else given.replace("\\n", "\n")
    breaks = [each for each in re.finditer(r"\{\{|\}\}|(\{examples\})", text) if each[1]]
    start, end = breaks[-1].span() if breaks else (0, 0)
    header, query = text[:start], text[end:]
    template = Template(header.strip(), query.strip())
    allowed = set(SLOTS) - {"examples"}
    if unknown := template.slots - allowed:
        known = ", ".join(f"{{{slot}}}" for slot in SLOTS)
        raise UsageError(
            f"the template cannot have {{{min(unknown)}}} there; its slots are {known}, "
            "the last at most once, and a brace itself is written twice"
        )
    if {"image", "left", "right", "text"}.isdisjoint(_slots(query)):
        raise UsageError("the template needs {image} or {text}, after any {examples}")
    return template


def _read(name: str) -> str:
    if not os.path.isfile(name):  # noqa: PTH113 (Path raises on a long name)
        raise UsageError(
            f"the template {name} is no file, and none of {', '.join(PAPER_TEMPLATES)}"
        )
    path = Path(name)
    if path.stat().st_size > MAX_TEMPLATE_BYTES:
        raise UsageError(f"{path} is past the limit of {MAX_TEMPLATE_BYTES:,} bytes for a template")
    return read_text(path)


def _slots(text: str) -> list[str]:
    try:
        return [
            name + (f"!{conversion}" if conversion else "") + (f":{form}" if form else "")
            for _, name, form, conversion in string.Formatter().parse(text)
            if name is not None
        ]
    except ValueError as error:
        raise UsageError(f"the template has a stray brace; write it twice ({error})") from error
