"""A codebook: several variables to fill in for each row, and the rows that are already coded."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from wordsight.errors import UsageError
from wordsight.files.inputs import Source, with_present_columns
from wordsight.files.rows import as_choices, as_text
from wordsight.files.tables import plain_name
from wordsight.files.text import read_toml
from wordsight.records import Example, Variable
from wordsight.settings import MAX_CHOICES, MAX_TEXT_CHARACTERS

FORMAT_VERSION = 1
MAX_VARIABLES = 200

_Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT_CHARACTERS)
]


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: _Text
    question: _Text
    labels: list[_Text] = []
    definitions: dict[_Text, _Text] = {}
    column: _Text | None = None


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


def repeated(names: Iterable[str]) -> str | None:
    counts = Counter(map(str.casefold, names))
    return next((name for name, count in counts.items() if count > 1), None)


def _variable(written: Mapping[str, Any], place: str) -> Variable:
    if isinstance(defined := written.get("labels"), dict):
        definitions = {label: text for label, text in defined.items() if text}
        written = {"definitions": definitions, **written, "labels": list(defined)}
    try:
        entry = _Entry(**written)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"{place}, {fault['loc'][0]}: {fault['msg']}") from error
    labels = tuple(entry.labels or entry.definitions)
    if len(labels) == 1 or len(labels) > MAX_CHOICES:
        raise UsageError(f"{place}: give from 2 to {MAX_CHOICES:,} labels, or none")
    if label := repeated(labels):
        raise UsageError(f"{place} has the label {label!r} twice")
    if strays := entry.definitions.keys() - set(labels):
        raise UsageError(f"{place} defines {min(strays)!r}, which is none of its labels")
    meanings = tuple(entry.definitions.items())
    return Variable(entry.name, entry.question, labels, meanings, entry.column)


def coded_rows(
    variables: Sequence[Variable], source: Source, examples: Path | None
) -> dict[str, list[Example]]:
    """Each variable's examples: the rows, of the input and of `examples`, with a code for it."""
    options = replace(source.options, limit=None)
    tables = [Source(source.path, options)] if source.table else []
    if examples:
        tables.append(Source(examples, with_present_columns(examples, options)))
    coded: dict[str, list[Example]] = {}
    for variable in variables:
        found = [(t, column) for t in tables if (column := _column(variable, t))]
        if variable.column and tables and not found:
            names = " or ".join(str(table.path) for table in tables)
            raise UsageError(f"{variable.name}: there is no column {variable.column!r} in {names}")
        for table, column in found:
            prefix = "" if table.path == source.path else f"{table.path.name}:"
            coded.setdefault(variable.name, []).extend(
                Example(replace(item, id=prefix + item.id), _label(variable, code, item.id))
                for item in table
                if (code := as_text(item.columns.get(column)))
            )
    if examples and not any(coded.values()):
        raise UsageError(f"{examples} has no codes: name each variable's column in the codebook")
    return coded


def _column(variable: Variable, source: Source) -> str | None:
    columns = source.table.columns if source.table and variable.column else []
    found = next((c for c in columns if plain_name(c) == plain_name(variable.column)), None)
    if found in source.roles.values():
        raise UsageError(f"{variable.name}: the models read {found}, so it cannot hold the codes")
    return found


def _label(variable: Variable, code: str, row: str) -> str:
    spellings = {label.casefold(): label for label in variable.labels}
    if spellings and code.casefold() not in spellings:
        raise UsageError(
            f"row {row} has {code!r} for {variable.name}, "
            f"which is none of {', '.join(variable.labels)}"
        )
    return spellings.get(code.casefold(), code)


def tagged_rows(labels: Sequence[str], examples: Sequence[Example]) -> dict[str, list[Example]]:
    """For `--multi`: an example lists the labels that apply, as a|b, or says none."""
    names = set(map(str.casefold, labels))
    coded: dict[str, list[Example]] = {label: [] for label in labels}
    for example in examples:
        tags = {tag.casefold() for tag in as_choices(example.answer)}
        if not tags <= names:
            tags = {part.strip() for tag in tags for part in tag.replace(";", ",").split(",")}
        if strays := tags - names - {"none", ""}:
            raise UsageError(
                f"example {example.item.id} has {min(strays)!r}, which is none of the labels; "
                "write those that apply as a|b, or none"
            )
        for name, rows in coded.items():
            rows.append(Example(example.item, "yes" if name.casefold() in tags else "no"))
    # A label that no example has, or that all have, could only be taught as a constant.
    return {name: rows for name, rows in coded.items() if len({row.answer for row in rows}) > 1}
