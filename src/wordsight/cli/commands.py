"""`describe`, `ask` and `classify`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from wordsight.cli.options import Delivery, with_delivery, with_settings, with_table_options
from wordsight.cli.running import deliver, make_sight
from wordsight.errors import UsageError
from wordsight.files.folders import IMAGE_SUFFIXES
from wordsight.files.inputs import TableOptions
from wordsight.jobs.labels import typed_list
from wordsight.records import AnswerType
from wordsight.settings import MAX_TEXT_CHARACTERS

Input = Annotated[
    Path,
    typer.Argument(
        metavar="INPUT", help="An image, a folder, or a table (CSV, TSV, XLSX, JSONL, Parquet)."
    ),
]


@with_settings
@with_table_options
@with_delivery
def describe(path: Input, delivery: Delivery, table: TableOptions, options: dict[str, Any]) -> None:
    """Put what is in each image into words."""
    deliver(make_sight(options).describe_all(path, **vars(table)), delivery)


@with_settings
@with_table_options
@with_delivery
def ask(
    path: Input,
    questions: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="QUESTION",
            help="Each is asked of every image. With none, the table's question column is used.",
        ),
    ] = None,
    choices: Annotated[
        list[str] | None, typer.Option(metavar="A,B,C", help="The allowed answers.")
    ] = None,
    answer_type: Annotated[
        AnswerType | None,
        typer.Option(
            "--type", help="Read the answer from the image's text. Null if it is not there."
        ),
    ] = None,
    *,
    delivery: Delivery,
    table: TableOptions,
    options: dict[str, Any],
) -> None:
    """Answer questions about images."""
    asked, allowed = list(map(_question, questions or ())), choices and typed_list(*choices)
    deliver(
        make_sight(options).run(path, asked, allowed, type=answer_type, **vars(table)), delivery
    )


@with_settings
@with_table_options
@with_delivery
def classify(
    path: Input,
    labels: Annotated[
        list[str] | None, typer.Option(metavar="A,B,C", help="The labels to choose from.")
    ] = None,
    question: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The question that the labels answer.")
    ] = None,
    multi: Annotated[
        bool, typer.Option("--multi", help="Judge each label on its own, so that any may apply.")
    ] = False,
    codebook: Annotated[
        Path | None,
        typer.Option(metavar="FILE.toml", help="Several variables, in place of --labels."),
    ] = None,
    *,
    delivery: Delivery,
    table: TableOptions,
    options: dict[str, Any],
) -> None:
    """Give each image or post one of your labels."""
    if codebook and (labels or question is not None or multi):
        raise UsageError("a codebook has its own questions: drop --labels, --question, --multi")
    asked = "" if question is None else _question(question)
    sight, allowed = make_sight(options), labels and typed_list(*labels)
    if codebook:
        job = sight.code(path, codebook, **vars(table))
    else:
        job = (sight.tag if multi else sight.classify_all)(path, allowed, asked, **vars(table))
    deliver(job, delivery)


def _question(text: str) -> str:
    if not text.strip():
        raise UsageError("a question is empty")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UsageError(f"a question is past the limit of {MAX_TEXT_CHARACTERS:,} characters")
    # `ask *.jpg "What?"` would put the names of all the other photos to the first one.
    if Path(text).suffix.lower() in IMAGE_SUFFIXES and os.path.isfile(text):  # noqa: PTH113
        raise UsageError(f"{text} is an image, not a question: for several, give their folder")
    return text.strip()
