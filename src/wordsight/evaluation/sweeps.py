"""A sweep's grid of settings, and its outcome as a Markdown table and a plot."""

import itertools
import re
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wordsight.errors import require
from wordsight.evaluation.metrics.intervals import interval_text, number_text
from wordsight.files.atomic import replacing


def grid(axes: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """The last axis changes fastest."""
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def shown(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def point_name(point: Mapping[str, Any]) -> str:
    return " ".join(f"{axis}={shown(value)}" for axis, value in point.items())


def file_stem(name: str) -> str:
    """Safe on any file system. The checksum keeps apart names that differ only in the rest."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', name)[:120]}-{zlib.crc32(name.encode()):08x}"


def markdown(points: Sequence[Mapping[str, Any]], reports: Mapping[str, Mapping[str, Any]]) -> str:
    """`reports` holds, by title, a comparison with one run for each point."""
    lines = []
    for title, report in reports.items():
        head = [*points[0], "n", "score", "95% interval", "against the first", "95% interval"]
        rows = [[*head, "errors"], ["---"] * (len(head) + 1)]
        for point, run, gap in zip(
            points, report["runs"], [None, *report["differences"]], strict=True
        ):
            paired = (
                [number_text(gap["difference"], "+"), interval_text(gap["interval"])]
                if gap
                else ["", ""]
            )
            figures = [str(run["n"]), number_text(run["score"]), interval_text(run["interval"])]
            rows.append([*map(shown, point.values()), *figures, *paired, str(run["errors"])])
        lines += [f"## {title}", "", f"Protocol: {report['protocol']}.", ""]
        lines += [f"| {' | '.join(_escaped(cell) for cell in row)} |" for row in rows] + [""]
    return "\n".join(lines)


def _escaped(cell: str) -> str:
    return re.sub(r"[\\|<`*]", r"\\\g<0>", " ".join(cell.split()))


def plot(reports: Mapping[str, Mapping[str, Any]], path: Path) -> None:
    """One panel a benchmark, with each run's score and interval."""
    names = [run["name"] for run in next(iter(reports.values()))["runs"]]
    width = 3.5 * len(reports) + 0.09 * max(map(len, names))
    figure = require("matplotlib.figure", "plots").Figure(
        figsize=(width, 1.2 + 0.35 * len(names)), layout="constrained"
    )
    panels = figure.subplots(1, len(reports), sharey=True, squeeze=False)[0]
    for panel, (title, report) in zip(panels, reports.items(), strict=True):
        for row, run in enumerate(report["runs"]):
            if run["interval"]:
                panel.hlines(row, *run["interval"], color="C0")
            panel.plot([run["score"]], [row], "o", color="C0")
        panel.set_title(f"{title} (n = {report['n']:,})", parse_math=False)
        panel.set_xlabel("score, with its 95% interval")
        panel.grid(axis="x", alpha=0.3)
    panels[0].set_yticks(range(len(names)), names, parse_math=False)
    panels[0].set_ylim(len(names) - 0.5, -0.5)
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=150)
