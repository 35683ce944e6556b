"""`summary`: each label's count and share."""

from typing import Annotated

import typer

from wordsight.cli.export import CorrectionsFile, NoCorrections, ResultsFile, chosen
from wordsight.cli.options import JsonFlag


def summary(
    results: ResultsFile,
    corrections: CorrectionsFile = None,
    no_corrections: NoCorrections = False,
    codes: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[VARIABLE=]COLUMN",
            help="The column of your own codes, if not label, answer or the codebook's.",
        ),
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Count the labels, with shares that a random sample of your codes corrects."""
    from wordsight.api import Wordsight
    from wordsight.files.tables.writing import json_line
    from wordsight.summary.terminal import summary_text

    summaries = Wordsight.summarise(results, chosen(corrections, no_corrections), codes or ())
    if json:
        lines = (line for each in summaries for line in each.lines())
        typer.echo("".join(map(json_line, lines)), nl=False)
    else:
        typer.echo("\n\n".join(map(summary_text, summaries)))
