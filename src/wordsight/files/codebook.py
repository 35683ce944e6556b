"""A codebook: several variables to fill in for each row."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from wordsight.errors import UsageError, first_fault
from wordsight.files.tables.rows import repeated
from wordsight.files.text import read_toml
from wordsight.records import AnswerType, Variable
from wordsight.settings import MAX_CHOICES, MAX_TEXT_CHARACTERS

FORMAT_VERSION = 1
MAX_VARIABLES = 200

_Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT_CHARACTERS)
]


class _WrittenVariable(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: _Text
    question: _Text
    labels: list[_Text] = []
    definitions: dict[_Text, _Text] = {}
    column: _Text | None = None
    type: AnswerType | None = None


def read_codebook(path: Path) -> list[Variable]:
    written = read_toml(path)
    if (version := written.pop("version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise UsageError(f"{path} has format version {version}; this reads {FORMAT_VERSION}")
    entries = written.pop("variables", None) or written.pop("variable", None)
    if isinstance(entries, dict) and all(isinstance(each, dict) for each in entries.values()):
        entries = [{"name": name} | entry for name, entry in entries.items()]
    if not (isinstance(entries, list) and all(isinstance(each, dict) for each in entries)):
        raise UsageError(f"{path} needs [[variables]] sections, each with a name and a question")
    if written:
        raise UsageError(f"{path} has {min(written)!r}, which is no part of a codebook")
    if not 0 < len(entries) <= MAX_VARIABLES:
        raise UsageError(f"{path} has {len(entries):,} variables; the limit is {MAX_VARIABLES}")
    variables = [
        _variable(entry, f"{path}, variable {entry.get('name') or number}")
        for number, entry in enumerate(entries, 1)
    ]
    if name := repeated(variable.name for variable in variables):
        raise UsageError(f"{path} has two variables named {name!r}")
    return variables


def _variable(written: Mapping[str, Any], place: str) -> Variable:
    if isinstance(defined := written.get("labels"), dict):
        definitions = {label: text for label, text in defined.items() if text}
        written = {"definitions": definitions, **written, "labels": list(defined)}
    try:
        entry = _WrittenVariable(**written)
    except ValidationError as error:
        raise UsageError(f"{place}, {first_fault(error)}") from error
    labels = tuple(entry.labels or entry.definitions)
    if len(labels) == 1 or len(labels) > MAX_CHOICES:
        raise UsageError(f"{place}: give from 2 to {MAX_CHOICES:,} labels, or none")
    if label := repeated(labels):
        raise UsageError(f"{place} has the label {label!r} twice")
    if strays := entry.definitions.keys() - set(labels):
        raise UsageError(f"{place} defines {min(strays)!r}, which is none of its labels")
    if labels and entry.type:
        raise UsageError(f"{place} has both labels and a type: give one of them")
    meanings = tuple(entry.definitions.items())
    return Variable(entry.name, entry.question, labels, meanings, entry.column, entry.type)
