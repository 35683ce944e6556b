"""Fit the fluency model of Lan et al. (2023) to a user's questions."""

from dataclasses import replace
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.files.inputs import TableOptions
from wordsight.jobs.rows import AnyRows, InputRows
from wordsight.models.text.parsers.loading import load_parser

MIN_QUESTIONS = 50


def train(
    rows: AnyRows,
    table: TableOptions,
    output: Path,
    rq_parser: str,
    epochs: int,
    seed: int,
    overwrite: bool,
) -> tuple[int, float]:
    if output.suffix != ".safetensors":
        raise UsageError(f"{output}: the model's name must end in .safetensors")
    if output.is_dir() or (output.exists() and not overwrite):
        raise UsageError(f"{output} exists: name another file, or add --overwrite")
    from wordsight.models.pytorch import gru

    table = replace(table, columns={"image": "", "description": "", **table.columns})
    texts = dict.fromkeys(" ".join(item.question.split()) for item in InputRows(rows, table))
    parses = load_parser(rq_parser).parse(list(texts))
    parses = [parse for parse in parses if 0 < len(parse.words) < gru.MAX_WORDS]
    if len(parses) < MIN_QUESTIONS:
        raise UsageError(
            f"the table has {len(parses)} different questions of under {gru.MAX_WORDS} words; "
            f"training needs {MIN_QUESTIONS}"
        )
    model, perplexity = gru.train(parses, epochs, seed)
    gru.save(model, rq_parser, output)
    return len(parses), perplexity
