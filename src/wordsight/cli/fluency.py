"""`wordsight train-fluency`: fit the paper's GRU to a user's questions."""

from pathlib import Path
from typing import Annotated

import typer

from wordsight.cli.options import OverwriteFlag, with_table_options
from wordsight.files.inputs import TableOptions
from wordsight.settings.rewriting import BUILT_IN_PARSER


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
    from wordsight.api import Wordsight

    count, perplexity = Wordsight.train_fluency(
        questions,
        output,
        rq_parser=rq_parser,
        epochs=epochs,
        seed=seed,
        overwrite=overwrite,
        **vars(table),
    )
    typer.echo(f"Wrote {output}: {count:,} questions, held-out perplexity {perplexity:.1f}")
