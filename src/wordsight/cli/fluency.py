"""`wordsight train-fluency`: fit the paper's GRU to a user's questions."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from wordsight.cli.options import OverwriteFlag, with_table_options
from wordsight.errors import UsageError
from wordsight.files.inputs import Source, TableOptions
from wordsight.settings.rewriting import BUILT_IN_PARSER

MIN_QUESTIONS = 50


@with_table_options
def train_fluency(
    questions: Annotated[
        Path, typer.Argument(metavar="TABLE", help="A table with a question column.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.safetensors", help="The model to write.")
    ],
    table: TableOptions,
    rq_parser: Annotated[
        str, typer.Option(metavar="TEXT", help="A spaCy pipeline, for dependency tags.")
    ] = BUILT_IN_PARSER,
    epochs: Annotated[
        int, typer.Option(metavar="N", min=1, help="At most; it stops when it no longer improves.")
    ] = 10,
    seed: Annotated[int, typer.Option(metavar="N", help="Seed for random choices.")] = 0,
    overwrite: OverwriteFlag = False,
) -> None:
    """Train a small model of your questions' wording, for --rq-fluency."""
    if output.suffix != ".safetensors":
        raise UsageError(f"{output}: the model's name must end in .safetensors")
    if output.is_dir() or (output.exists() and not overwrite):
        raise UsageError(f"{output} exists: name another file, or add --overwrite")
    from wordsight.models.pytorch import gru
    from wordsight.models.text.parsers import load_parser

    table = replace(table, columns={"image": "", "description": "", **table.columns})
    texts = dict.fromkeys(" ".join(item.question.split()) for item in Source(questions, table))
    parses = load_parser(rq_parser).parse(list(texts))
    parses = [parse for parse in parses if 0 < len(parse.words) < gru.MAX_WORDS]
    if len(parses) < MIN_QUESTIONS:
        raise UsageError(
            f"{questions} has {len(parses)} different questions of under {gru.MAX_WORDS} words; "
            f"training needs {MIN_QUESTIONS}"
        )
    model, perplexity = gru.train(parses, epochs, seed)
    gru.save(model, rq_parser, output)
    typer.echo(f"Wrote {output}: {len(parses):,} questions, held-out perplexity {perplexity:.1f}")
