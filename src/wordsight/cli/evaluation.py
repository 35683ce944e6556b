"""The commands that measure: `eval`, `score`, `compare` and `sweep`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from wordsight.cli.options import (
    Delivery,
    JsonFlag,
    OutputFiles,
    OverwriteFlag,
    label_list,
    with_settings,
    with_table_options,
)
from wordsight.errors import UsageError
from wordsight.files.inputs import TableOptions
from wordsight.render.plain import printable

DEFAULT_FOLDS = 5
_NAMES = "okvqa, aokvqa, vqav2, nlvr2, hateful-memes, mami or mvsa"

SplitOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="By default, the split that the papers report.")
]
HalfOption = Annotated[
    str | None, typer.Option(metavar="fit|report", help="Keep one fixed half of the images.")
]


@with_settings
@with_table_options
def evaluate(
    benchmark: Annotated[str, typer.Argument(help=f"{_NAMES}; or table, for your own.")],
    data: Annotated[
        Path, typer.Option(metavar="PATH", help="The benchmark's folder, or the labelled table.")
    ],
    options: dict[str, Any],
    table: TableOptions,
    split: SplitOption = None,
    half: HalfOption = None,
    folds: Annotated[
        int | None, typer.Option(metavar="N", min=2, help=f"Folds of a table. [{DEFAULT_FOLDS}]")
    ] = None,
    question: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What to ask of each row of a table.")
    ] = None,
    labels: Annotated[
        str | None,
        typer.Option("--labels", "--choices", metavar="A,B", help="A table's allowed answers."),
    ] = None,
    output: OutputFiles = None,
    submission: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the answers in the official format.")
    ] = None,
    overwrite: OverwriteFlag = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show each row's trace.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a benchmark, or your own labelled table, and score the answers."""
    from wordsight.cli.evaluation_run import Task, run_task

    choices = None if labels is None else label_list(labels)
    task = Task(benchmark, data, split, half, folds, question, choices, table)
    delivery = Delivery(output or [], as_json, explain, overwrite, dry_run=False)
    _finish(run_task(task, options, delivery, submission), as_json)


def score(
    benchmark: Annotated[str, typer.Argument(help=f"{_NAMES}.")],
    data: Annotated[Path, typer.Option(metavar="DIR", help="The benchmark's folder.")],
    predictions: Annotated[
        Path, typer.Option(metavar="FILE", help="Our results, or a file in the official format.")
    ],
    split: SplitOption = None,
    half: HalfOption = None,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Score only the first N questions.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Score a file of predictions by a benchmark's rules."""
    from wordsight.evaluation.datasets.catalogue import load
    from wordsight.evaluation.predictions import score_file

    if not predictions.is_file():
        raise UsageError(f"there is no file {predictions}")
    _finish(score_file(load(benchmark, data, split, half, limit), predictions), as_json)


def compare(
    results: Annotated[
        list[Path], typer.Argument(help="Two or more .jsonl files. The first is the baseline.")
    ],
    metric: Annotated[
        str, typer.Option(metavar="NAME", help="Any figure of eval's summary, such as normalised.")
    ] = "score",
    pool: Annotated[
        bool, typer.Option("--pool", help="Count the n-th files of all benchmarks as one run.")
    ] = False,
    flips: Annotated[int, typer.Option(metavar="N", min=0, help="Flipped items to show.")] = 10,
    as_json: JsonFlag = False,
) -> None:
    """Compare runs: intervals, paired differences and the items that flipped."""
    from wordsight.cli.evaluation_view import show_comparison
    from wordsight.evaluation import comparison
    from wordsight.evaluation.saved import read_runs

    if len(results) < 2:
        raise UsageError("compare needs two or more results files")
    report = (comparison.compare_pooled if pool else comparison.compare)(read_runs(results), metric)
    if as_json:
        typer.echo(json.dumps(report))
    else:
        show_comparison(report, flips)


def sweep(
    file: Annotated[Path, typer.Argument(help="A TOML file of benchmarks, settings and axes.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="By default FILE's name + -results."),
    ] = None,
    overwrite: OverwriteFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Evaluate every combination of settings, and write a Markdown table and a plot."""
    from wordsight.cli.evaluation_sweep import read_sweep, run_sweep

    folder = output or file.with_name(f"{file.stem}-results")
    reports = run_sweep(read_sweep(file), folder, overwrite)
    if as_json:
        typer.echo(json.dumps(reports))
    else:
        typer.echo(printable((folder / "results.md").read_text(encoding="utf-8")))
    if any(run["errors"] for report in reports.values() for run in report["runs"]):
        raise typer.Exit(1)


def _finish(summary: dict[str, Any], as_json: bool) -> None:
    from wordsight.cli.evaluation_view import show_summary

    if as_json:
        typer.echo(json.dumps(summary))
    else:
        show_summary(summary)
    if summary["errors"] or summary.get("missing"):
        raise typer.Exit(1)
