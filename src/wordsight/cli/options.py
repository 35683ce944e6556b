"""Groups of options that several commands share.

    @with_settings
    @with_table_options
    def command(path: Path, options: dict[str, Any], table: TableOptions) -> None: ...

`options` is ready for `Wordsight(**options)`, and holds only what the user set.
"""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, get_args, get_origin

import typer

from wordsight.errors import UsageError
from wordsight.files.inputs import TableOptions
from wordsight.files.text import read_toml
from wordsight.jobs.options import is_list, setting_types, spelled_out, validated
from wordsight.settings import Settings

Command: TypeAlias = Callable[..., None]

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON Lines on standard output.")]
OverwriteFlag = Annotated[
    bool, typer.Option("--overwrite", help="Replace whatever the output files hold.")
]
OutputFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Save results as .jsonl (with the trace), .csv, .xlsx or .parquet. May be repeated.",
    ),
]


@dataclass(frozen=True)
class Delivery:
    """Where results go."""

    outputs: list[Path]
    json: bool
    explain: bool
    overwrite: bool
    dry_run: bool


def with_delivery(command: Command) -> Command:
    def flag(name: str, text: str) -> Any:
        return Annotated[bool, typer.Option(name, help=text)]

    def combine(outputs: list[Path] | None, **flags: bool | None) -> Delivery:
        return Delivery(outputs or [], **{name: bool(value) for name, value in flags.items()})

    declared = {
        "outputs": OutputFiles,
        "json": JsonFlag,
        "explain": flag("--explain", "Show the trace of each result."),
        "overwrite": OverwriteFlag,
        "dry_run": flag("--dry-run", "Estimate requests, tokens, time and disk; save nothing."),
    }
    return _with_group(command, "delivery", declared, combine)


def with_settings(command: Command) -> Command:
    """Give a command one option for each field of `Settings`, and `--config`."""
    declared = {name: _setting_option(name) for name in Settings.model_fields}
    config = typer.Option(metavar="FILE.toml", help="Read settings from a file; options win.")
    declared["config"] = Annotated[Path | None, config]
    return _with_group(command, "options", declared, _settings_options)


def with_table_options(command: Command) -> Command:
    def option(kind: Any, metavar: str, text: str, **limits: Any) -> Any:
        return Annotated[kind | None, typer.Option(metavar=metavar, help=text, **limits)]

    declared = {
        "column": option(
            list[str], "ROLE=NAME", "Map a column (text=Caption) or ignore one (description=)."
        ),
        "image_root": option(Path, "FOLDER", "Where a table's relative image paths start."),
        "encoding": option(str, "NAME", "The table's text encoding, such as cp1251."),
        "sheet": option(str, "NAME", "The workbook's sheet to read."),
        "limit": option(int, "N", "Use only the first N rows or images.", min=1),
    }
    return _with_group(command, "table", declared, _table_options)


def _with_group(
    command: Command, target: str, declared: Mapping[str, Any], combine: Callable[..., object]
) -> Command:
    """Typer sees the `declared` options; the command gets them combined, as `target`."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        group = {name: arguments.pop(name, None) for name in declared}
        command(**arguments, **{target: combine(**group)})

    own = [p for p in inspect.signature(command).parameters.values() if p.name != target]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in declared.items()
    ]
    wrapper.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {p.name: p.annotation for p in own + added}
    return wrapper


def _setting_option(name: str) -> Any:
    """Values arrive as text, so that `Settings` alone converts and checks them."""
    field, kinds = Settings.model_fields[name], setting_types(name)
    metavar = next(
        (shown for kind, shown in ((Path, "FILE"), (int, "N"), (float, "X")) if kind in kinds),
        "TEXT",
    )
    if literal := next((kind for kind in kinds if get_origin(kind) is Literal), None):
        metavar = "|".join(map(str, get_args(literal)))
    if name == "examples":
        metavar = "TABLE|FOLDER"
    if is_list(name):
        metavar = "A,B"
    default = (
        ",".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
    )
    text = field.description if default in (None, "") else f"{field.description} [{default}]"
    return Annotated[
        str | None, typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)
    ]


def _settings_options(config: Path | None, **given: Any) -> dict[str, Any]:
    typed = {name: value for name, value in given.items() if value is not None}
    saved = spelled_out(read_toml(config), config.parent) if config else {}
    return validated(saved | spelled_out(typed, Path()))


def _table_options(column: list[str] | None, **others: Any) -> TableOptions:
    columns = {}
    for mapping in column or ():
        role, equals, name = mapping.partition("=")
        if not equals:
            raise UsageError(f"--column {mapping}: write ROLE=NAME, such as text=Caption")
        columns[role.strip().lower()] = name.strip()
    return TableOptions(columns, **others)
