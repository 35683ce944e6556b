"""`export`: the end of a review."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from wordsight.cli.options import OutputFiles, OverwriteFlag
from wordsight.cli.web import ImageRoot
from wordsight.errors import UsageError

ResultsFile = Annotated[Path, typer.Argument(metavar="RESULTS", help="A .jsonl results file.")]
CorrectionsFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="Your answers from serve. Default: corrections.csv, if it exists."
    ),
]
NoCorrections = Annotated[
    bool, typer.Option("--no-corrections", help="Use the models' answers alone.")
]


def export(
    results: ResultsFile,
    output: OutputFiles = None,
    folders: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Copy the images into a subfolder for each label."),
    ] = None,
    label_studio: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save tasks for Label Studio, as .json.")
    ] = None,
    xmp: Annotated[
        bool, typer.Option("--xmp", help="Add keywords to a sidecar file beside each image.")
    ] = False,
    skip_doubtful: Annotated[
        bool,
        typer.Option("--skip-doubtful", help="No copy or keyword for a row that needs review."),
    ] = False,
    corrections: CorrectionsFile = None,
    no_corrections: NoCorrections = False,
    image_root: ImageRoot = None,
    overwrite: OverwriteFlag = False,
) -> None:
    """Save labels as a table, folders, keywords or Label Studio tasks."""
    from wordsight.api import Wordsight

    Wordsight.export(
        results,
        output=output,
        folders=folders,
        label_studio=label_studio,
        xmp=xmp,
        skip_doubtful=skip_doubtful,
        corrections=chosen(corrections, no_corrections),
        image_root=image_root,
        overwrite=overwrite,
    )


def chosen(corrections: Path | None, no_corrections: bool) -> Path | Literal[False] | None:
    if corrections and no_corrections:
        raise UsageError("give --corrections or --no-corrections, not both")
    return False if no_corrections else corrections
