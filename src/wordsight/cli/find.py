"""`find`: search a collection by words, or by an image."""

from typing import Annotated, Any

import typer

from wordsight.cli.commands import Input
from wordsight.cli.options import (
    JsonFlag,
    OutputFiles,
    OverwriteFlag,
    with_settings,
    with_table_options,
)
from wordsight.cli.running import make_sight
from wordsight.files.inputs import TableOptions
from wordsight.files.results import to_row
from wordsight.files.tables.writing import json_line
from wordsight.records import Result
from wordsight.render.plain import one_line

ROWS_ON_SCREEN = 20


@with_settings
@with_table_options
def find(
    path: Input,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="Words, or an image's path.")],
    top: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help=f"Give only the best N rows. [{ROWS_ON_SCREEN}; all with -o or --json]",
        ),
    ] = None,
    output: OutputFiles = None,
    as_json: JsonFlag = False,
    overwrite: OverwriteFlag = False,
    *,
    table: TableOptions,
    options: dict[str, Any],
) -> None:
    """Find the images that fit some words, or that look like another image."""
    on_screen = not (output or as_json)
    top = top or (ROWS_ON_SCREEN if on_screen else None)
    sight = make_sight(options)
    ranking = sight.find(path, query, top, output=output, overwrite=overwrite, **vars(table))
    for result in ranking:
        if as_json:
            print(json_line(to_row(result)), end="")
        elif on_screen and result.status == "ok":
            print(_line(result))
    raise typer.Exit(1 if ranking.tally.errors else 0)


def _line(result: Result) -> str:
    warnings = f"  ({' '.join(result.warnings)})" if result.warnings else ""
    return one_line(f"{result.score:6.3f}  {result.image or result.id}{warnings}")
