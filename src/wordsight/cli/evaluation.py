"""The commands that measure: `eval`, `score`, `compare` and `sweep`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from wordsight.cli.options import (
    JsonFlag,
    OutputFiles,
    OverwriteFlag,
    with_settings,
    with_table_options,
)
from wordsight.cli.running import make_sight, show
from wordsight.evaluation import DEFAULT_FOLDS
from wordsight.files.inputs import TableOptions
from wordsight.jobs.labels import typed_list
from wordsight.render.plain import printable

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
        Path,
        typer.Option(
            metavar="PATH",
            help="The benchmark's folder; or your labelled table, or a folder with a "
            "subfolder for each label.",
        ),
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
        list[str] | None,
        typer.Option("--labels", "--choices", metavar="A,B", help="A table's allowed answers."),
    ] = None,
    codebook: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="Score each of a table's variables.")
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
    sight = make_sight(options)
    summary = sight.evaluate(
        benchmark,
        data,
        split=split,
        half=half,
        folds=folds,
        question=question,
        labels=labels and typed_list(*labels),
        codebook=codebook,
        submission=submission,
        on_result=(lambda result: show(sight.explain(result), True, as_json)) if explain else None,
        output=output,
        overwrite=overwrite,
        **vars(table),
    )
    _finish(summary, as_json)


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
    from wordsight.api import Wordsight

    summary = Wordsight.score(benchmark, data, predictions, split=split, half=half, limit=limit)
    _finish(summary, as_json)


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
    from wordsight.api import Wordsight
    from wordsight.cli.evaluation_view import show_comparison

    report = Wordsight.compare(results, metric=metric, pool=pool)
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
    from wordsight.api import Wordsight
    from wordsight.evaluation.sweep_file import results_folder

    folder = output or results_folder(file)
    reports = Wordsight.sweep(file, output=folder, overwrite=overwrite)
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
