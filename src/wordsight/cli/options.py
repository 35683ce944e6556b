"""Groups of options that several commands share.

    @with_settings
    @with_table_options
    def command(path: Path, options: dict[str, Any], table: TableOptions) -> None: ...

`options` is ready for `Wordsight(**options)`, and holds only what the user set.
"""

import csv
import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, get_args, get_origin

import typer

from wordsight.errors import UsageError
from wordsight.files.inputs import TableOptions
from wordsight.files.tables.rows import locate, repeated
from wordsight.files.templates import is_template_file
from wordsight.files.text import read_toml
from wordsight.settings import MAX_CHOICES, Settings, make_settings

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


@dataclass(frozen=True)
class Form:
    """What a row gets: a description, an answer, a codebook's answers, or any number of labels."""

    task: str = "answer"
    only_labels: bool = False  # examples with any other answer are left out
    codebook: Path | None = None
    tags: tuple[str, ...] = ()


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


def allowed_answers(option: str, text: str, fewest: int = 2) -> tuple[str, ...]:
    answers = comma_list(text)
    if len(answers) == 1:
        answers = tuple(filter(None, map(str.strip, answers[0].split("|"))))  # as in a table
    if len(answers) < fewest:
        raise UsageError(f"{option} needs at least two, with commas between them: a,b,c")
    if len(answers) > MAX_CHOICES:
        raise UsageError(f"{option} has {len(answers):,} entries; the limit is {MAX_CHOICES:,}")
    return answers


def label_list(text: str, fewest: int = 2) -> tuple[str, ...]:
    labels = allowed_answers("--labels", text, fewest)
    if label := repeated(labels):
        raise UsageError(f"--labels has {label!r} twice")
    return labels


def files_among(options: Mapping[str, Any]) -> list[Path]:
    """The files that settings name, which no output may replace."""
    return [value for value in options.values() if isinstance(value, Path)]


def comma_list(text: str) -> tuple[str, ...]:
    """As in CSV, quotes protect an entry that holds a comma."""
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    return tuple(entry.strip() for row in rows for entry in row if entry.strip())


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


def _kinds(name: str) -> list[Any]:
    """A setting's type, and the members of it if it is a union."""
    annotation = Settings.model_fields[name].annotation
    return [annotation, *get_args(annotation)]


def _setting_option(name: str) -> Any:
    """Values arrive as text, so that `Settings` alone converts and checks them."""
    field, kinds = Settings.model_fields[name], _kinds(name)
    metavar = next(
        (shown for kind, shown in ((Path, "FILE"), (int, "N"), (float, "X")) if kind in kinds),
        "TEXT",
    )
    if literal := next((kind for kind in kinds if get_origin(kind) is Literal), None):
        metavar = "|".join(map(str, get_args(literal)))
    if _is_list(name):
        metavar = "A,B"
    default = (
        ",".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
    )
    text = field.description if default in (None, "") else f"{field.description} [{default}]"
    return Annotated[
        str | None, typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)
    ]


def _is_list(name: str) -> bool:
    return any(get_origin(kind) is tuple for kind in _kinds(name))


def _settings_options(config: Path | None, **given: Any) -> dict[str, Any]:
    typed = {name: value for name, value in given.items() if value is not None}
    saved = _spelled_out(read_toml(config), config.parent) if config else {}
    return _validated(saved | _spelled_out(typed, Path()))


def written_options(written: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Settings as a file in `folder` has them, ready for `Wordsight(**options)`."""
    return _validated(_spelled_out(written, folder))


def _spelled_out(written: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    options = {name.replace("-", "_"): value for name, value in written.items()}
    for name, value in options.items():
        if name not in Settings.model_fields or not isinstance(value, str):
            continue
        if _is_list(name):
            options[name] = comma_list(value)
        elif Path in _kinds(name):
            options[name] = locate(value, folder)
        elif name == "template" and is_template_file(value):
            options[name] = str(locate(value, folder))
    return options


def _validated(options: Mapping[str, Any]) -> dict[str, Any]:
    settings = make_settings(**options)
    return {name: getattr(settings, name) for name in options}


def _table_options(column: list[str] | None, **others: Any) -> TableOptions:
    columns = {}
    for mapping in column or ():
        role, equals, name = mapping.partition("=")
        if not equals:
            raise UsageError(f"--column {mapping}: write ROLE=NAME, such as text=Caption")
        columns[role.strip().lower()] = name.strip()
    return TableOptions(columns, **others)
