"""Rows that are already coded, as examples for each variable of a codebook or of `--multi`."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wordsight.errors import UsageError
from wordsight.files.corrections import KEY, answer_in, plain_words, same_task
from wordsight.files.inputs import Source, TableOptions, with_present_columns
from wordsight.files.tables.reading import open_table, plain_name
from wordsight.files.tables.rows import as_choices, as_text, choice_named, folded
from wordsight.records import Example, Item, Variable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _CodedTable:
    name: str
    columns: Sequence[str]
    items: Iterable[Item]
    roles: Mapping[str, str] = field(default_factory=dict)
    id_prefix: str = ""


def coded_rows(
    variables: Sequence[Variable],
    rows: Source | Sequence[Item],
    examples: Path | Sequence[Item] | None,
) -> dict[str, list[Example]]:
    """Each variable's examples: the rows, of the input and of `examples`, with a code for it."""
    tables = list(_tables(rows, examples))
    corrections = [item for table in tables if KEY in table.columns for item in table.items]
    coded: dict[str, list[Example]] = {}
    for variable in variables:
        found = [(t, c) for t in tables if KEY not in t.columns and (c := _column(variable, t))]
        if variable.column and tables and not (found or corrections):
            names = " or ".join(table.name for table in tables)
            raise UsageError(f"{variable.name}: there is no column {variable.column!r} in {names}")
        for table, column in found:
            coded.setdefault(variable.name, []).extend(
                Example(replace(item, id=table.id_prefix + item.id), _label(variable, code, item))
                for item in table.items
                if (code := as_text(item.columns.get(column)))
            )
        if corrected := _corrected(variable, corrections):
            coded.setdefault(variable.name, []).extend(corrected)
    if examples and not any(coded.values()):
        cause = (
            "answers none of the codebook's questions"
            if corrections
            else "has no codes: name each variable's column in the codebook"
        )
        raise UsageError(f"{tables[-1].name} {cause}")
    return coded


def _tables(
    rows: Source | Sequence[Item], examples: Path | Sequence[Item] | None
) -> Iterator[_CodedTable]:
    options = TableOptions()
    if not isinstance(rows, Source):
        yield _in_memory("the rows", rows)
    else:
        options = replace(rows.options, limit=None)
        if rows.table:
            yield _in_file(Source(rows.path, options))
    if isinstance(examples, Path):
        is_ours = examples.is_file() and KEY in open_table(examples, [KEY]).columns
        options = TableOptions() if is_ours else with_present_columns(examples, options)
        is_input = isinstance(rows, Source) and rows.path == examples
        yield _in_file(Source(examples, options), "" if is_input else f"{examples.name}:")
    elif examples:
        yield _in_memory("the examples", examples, "examples:")


def _in_file(source: Source, id_prefix: str = "") -> _CodedTable:
    columns = source.table.columns if source.table else ()
    return _CodedTable(str(source.path), columns, source, source.roles, id_prefix)


def _in_memory(name: str, items: Sequence[Item], id_prefix: str = "") -> _CodedTable:
    columns = {column: None for item in items for column in item.columns}
    return _CodedTable(name, list(columns), items, id_prefix=id_prefix)


def _column(variable: Variable, table: _CodedTable) -> str | None:
    columns = table.columns if variable.column else []
    found = next((c for c in columns if plain_name(c) == plain_name(variable.column)), None)
    if found in table.roles.values():
        raise UsageError(f"{variable.name}: the models read {found}, so it cannot hold the codes")
    return found


def _label(variable: Variable, code: str, item: Item) -> str:
    if label := choice_named(code, variable.labels or [code]):
        return label
    labels = ", ".join(variable.labels)
    raise UsageError(f"row {item.id} has {code!r} for {variable.name}, which is none of {labels}")


def _corrected(variable: Variable, corrections: Iterable[Item]) -> list[Example]:
    """One table may serve several tasks, so other questions and labels are passed over."""
    question = plain_words(variable.question)
    return [
        Example(replace(item, id=f"corrections:{item.id}"), label)
        for item in corrections
        if plain_words(item.question) == question
        and (item.image or item.description or item.text)
        and (answer := answer_in(dict(item.columns))) is not None
        and (answer or variable.answer_type)
        and (label := choice_named(answer, variable.labels or [answer])) is not None
    ]


def with_labels(example: Example, labels: Sequence[str]) -> Example:
    """A correction goes on teaching when labels are added to its task."""
    item = example.item
    task = {"question": item.question, "choices": item.choices}
    if KEY in item.columns and same_task(task, labels):
        return Example(replace(item, choices=tuple(labels)), example.answer)
    return example


def tagged_rows(
    variables: Sequence[Variable], examples: Sequence[Example]
) -> dict[str, list[Example]]:
    """For `--multi`: an example lists the labels that apply, or is a correction about one."""
    corrections = [each.item for each in examples if KEY in each.item.columns]
    coded = {each.name: _corrected(each, corrections) for each in variables}
    for example in (each for each in examples if KEY not in each.item.columns):
        tags = tags_in(example.answer, list(coded))
        if strays := tags - set(map(folded, coded)):
            raise UsageError(
                f"example {example.item.id} has {min(strays)!r}, which is none of the labels; "
                "write those that apply as a|b, or none"
            )
        for name, rows in coded.items():
            rows.append(Example(example.item, "yes" if folded(name) in tags else "no"))
    # A label that no example has, or that all have, could only be taught as a constant.
    taught = {name: rows for name, rows in coded.items() if len({row.answer for row in rows}) > 1}
    if corrections and (untaught := [name for name in coded if name not in taught]):
        log.warning("A label learns from both a yes and a no; %s lacks one.", ", ".join(untaught))
    return taught


def tags_in(cell: Any, labels: Sequence[str]) -> set[str]:
    """The folded tags of a cell that is written as a|b, as a, b or as none."""
    names = set(map(folded, labels))
    tags = set(map(folded, as_choices(cell)))
    if not tags <= names:
        tags = {part.strip() for tag in tags for part in tag.replace(";", ",").split(",")}
    return tags - ({"none", ""} - names)
