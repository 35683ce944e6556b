"""Rows that are already coded, as examples for each variable of a codebook or of `--multi`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.files.inputs import Source, with_present_columns
from wordsight.files.tables.reading import plain_name
from wordsight.files.tables.rows import as_choices, as_text, choice_named, folded
from wordsight.records import Example, Variable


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
    if label := choice_named(code, variable.labels or [code]):
        return label
    raise UsageError(
        f"row {row} has {code!r} for {variable.name}, which is none of {', '.join(variable.labels)}"
    )


def tagged_rows(labels: Sequence[str], examples: Sequence[Example]) -> dict[str, list[Example]]:
    """For `--multi`: an example lists the labels that apply, as a|b, or says none."""
    names = set(map(folded, labels))
    coded: dict[str, list[Example]] = {label: [] for label in labels}
    for example in examples:
        tags = {folded(tag) for tag in as_choices(example.answer)}
        if not tags <= names:
            tags = {part.strip() for tag in tags for part in tag.replace(";", ",").split(",")}
        if strays := tags - names - {"none", ""}:
            raise UsageError(
                f"example {example.item.id} has {min(strays)!r}, which is none of the labels; "
                "write those that apply as a|b, or none"
            )
        for name, rows in coded.items():
            rows.append(Example(example.item, "yes" if folded(name) in tags else "no"))
    # A label that no example has, or that all have, could only be taught as a constant.
    return {name: rows for name, rows in coded.items() if len({row.answer for row in rows}) > 1}
