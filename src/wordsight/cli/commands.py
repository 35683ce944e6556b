"""`describe`, `ask` and `classify`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from wordsight.cli.options import (
    Delivery,
    Form,
    allowed_answers,
    label_list,
    with_delivery,
    with_settings,
    with_table_options,
)
from wordsight.errors import UsageError
from wordsight.files.folders import IMAGE_SUFFIXES
from wordsight.files.inputs import Source, TableOptions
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
    _run(Form("describe"), Source(path, table), delivery, options)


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
        str | None, typer.Option(metavar="A,B,C", help="The allowed answers.")
    ] = None,
    *,
    delivery: Delivery,
    table: TableOptions,
    options: dict[str, Any],
) -> None:
    """Answer questions about images."""
    allowed = () if choices is None else allowed_answers("--choices", choices)
    source = Source(path, table, [_question(each) for each in questions or ()], allowed)
    if not (questions or allowed or {"question", "choices"} & source.roles.keys()):
        columns = ", ".join(source.table.columns) if source.table else ""
        where = f", or name its column with --column question=NAME; {path} has {columns}"
        raise UsageError(f"give a question{where if columns else ' in quotes after the input'}")
    _run(Form(), source, delivery, options)


@with_settings
@with_table_options
@with_delivery
def classify(
    path: Input,
    labels: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="The labels to choose from.")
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
    if codebook:
        if labels is not None or question is not None or multi:
            raise UsageError("a codebook has its own questions: drop --labels, --question, --multi")
        source = Source(
            path, replace(table, columns={**table.columns, "question": "", "choices": ""})
        )
        return _run(Form(codebook=codebook), source, delivery, options)
    if labels is None:
        raise UsageError("give --labels a,b,c or --codebook FILE.toml")
    allowed = label_list(labels, fewest=1 if multi else 2)
    questions = [] if question is None else [_question(question)]
    if multi and any("|" in label for label in allowed):
        raise UsageError("with --multi a label cannot hold |, which separates the answers")
    form = Form(tags=allowed) if multi else Form(only_labels=True)
    return _run(form, Source(path, table, questions, allowed), delivery, options)


def _question(text: str) -> str:
    if not text.strip():
        raise UsageError("a question is empty")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UsageError(f"a question is past the limit of {MAX_TEXT_CHARACTERS:,} characters")
    # `ask *.jpg "What?"` would put the names of all the other photos to the first one.
    if Path(text).suffix.lower() in IMAGE_SUFFIXES and os.path.isfile(text):  # noqa: PTH113
        raise UsageError(f"{text} is an image, not a question: for several, give their folder")
    return text.strip()


def _run(form: Form, source: Source, delivery: Delivery, options: dict[str, Any]) -> None:
    from wordsight.cli.running import Job

    raise typer.Exit(Job(form, source, delivery, options).run())
