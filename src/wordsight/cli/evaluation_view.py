"""Summaries and comparisons in the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from wordsight.evaluation.metrics.intervals import interval_text, number_text
from wordsight.render.plain import one_line

METRICS_SHOWN = 30
_AGREEMENT = {"macro F1": "macro_f1", "kappa": "cohen_kappa", "alpha": "krippendorff_alpha"}


def show_summary(summary: Mapping[str, Any]) -> None:
    half = summary["half"] and f"{summary['half']} half"
    part = ", ".join(filter(None, [summary["benchmark"], summary["split"], half]))
    metrics = list(summary["metrics"].items())
    if metrics:
        _say(f"{part}: {number_text(summary['score'])}, {summary['protocol']}")
        rows = [
            [name, each["n"], number_text(each["score"]), interval_text(each["interval"])]
            for name, each in metrics[:METRICS_SHOWN]
        ]
        _table(["metric", "n", "score", "95% interval"], rows)
    else:
        _say(f"{part}: {summary['n']:,} items, with no answers to score against")
    if variables := summary.get("variables"):
        _say("")
        head = ["variable", "n", "accuracy", "95% interval", *_AGREEMENT]
        _table(head, (_variable_row(name, each) for name, each in variables.items()))
    if len(metrics) > METRICS_SHOWN:
        _say(f"--json has {len(metrics) - METRICS_SHOWN:,} more.")
    for field, what in ("errors", "Failed rows"), ("missing", "Missing predictions"):
        if summary.get(field):
            _say(f"{what}{', counted as wrong' if metrics else ''}: {summary[field]:,}")
    if summary.get("submission"):
        _say(f"Submission file: {summary['submission']}")


def _variable_row(name: str, scores: Mapping[str, Any]) -> list[object]:
    found = [scores["metrics"].get(metric, {}).get("score") for metric in _AGREEMENT.values()]
    accuracy = [number_text(scores["score"]), interval_text(scores["interval"])]
    return [name, scores["n"], *accuracy, *map(number_text, found)]


def show_comparison(report: Mapping[str, Any], flips: int) -> None:
    for part in report.get("parts", ()):
        show_comparison(part, 0)
        _say("")
    _say(f"{report['benchmark']}: {report['protocol']}")
    rows = [
        [
            run["name"],
            run["n"],
            number_text(run["score"]),
            interval_text(run["interval"]),
            run["errors"],
        ]
        for run in report["runs"]
    ]
    _table(["run", "n", "score", "95% interval", "errors"], rows)
    if report["left_out"]:
        _say(f"Left out, as not every run has them: {report['left_out']:,} items")
    for gap in report["differences"]:
        _say("")
        _say(f"{gap['run']} against {gap['against']}: {_verdict(gap)}")
        if shown := gap["flipped"][:flips]:
            fields = ["id", "question", "right_answer", "from", "to", "change"]
            fields = [name for name in fields if any(flip[name] for flip in shown)]
            _table(fields, ([flip[name] for name in fields] for flip in shown))
            if len(shown) < len(gap["flipped"]):
                _say(f"--flips or --json shows the other {len(gap['flipped']) - len(shown):,}.")


def _verdict(gap: Mapping[str, Any]) -> str:
    same = f"{gap['agreement']:g}% of answers are the same"
    if gap["difference"] is None:
        return same
    low, high = gap["interval"] or (0, 0)
    doubt = ", which includes zero" if low <= 0 <= high else ""
    interval = f" (95% interval {interval_text(gap['interval'])}{doubt})" if gap["interval"] else ""
    flips = f"{gap['better']} better, {gap['worse']} worse"
    return f"{number_text(gap['difference'], '+')}{interval}; {flips}; {same}"


def _say(line: str) -> None:
    typer.echo(one_line(line))


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*(Column(name, overflow="fold") for name in head), box=None)
    for row in rows:
        table.add_row(*(Text("" if cell is None else one_line(str(cell))) for cell in row))
    Console().print(table)
