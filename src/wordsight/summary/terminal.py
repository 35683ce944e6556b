"""A summary as a table with bars, in plain text."""

import textwrap
from collections.abc import Iterator

from rich.cells import cell_len

from wordsight.render.plain import one_line
from wordsight.summary.figures import VariableSummary

_LABEL_CELLS, _BAR_CELLS, _LINE_CELLS = 28, 24, 88


def summary_text(summary: VariableSummary) -> str:
    return "\n".join(_lines(summary))


def _lines(summary: VariableSummary) -> Iterator[str]:
    yield one_line(f"{summary.name} ({summary.rows:,} rows)")
    shown = summary.shown()
    heading = "corrected" if summary.corrected else "model's share"
    table = [("label", "count", heading, "95% interval", "")] if shown else []
    for each in shown:
        interval = "{:.1%} to {:.1%}".format(*each.interval)
        bar = "█" * round(_BAR_CELLS * each.share)
        table.append((one_line(each.label), f"{each.count:,}", f"{each.share:.1%}", interval, bar))
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for label, *figures, bar in table:
        cells = (cell.rjust(width) for cell, width in zip(figures, widths[1:], strict=False))
        padding = " " * (min(widths[0], _LABEL_CELLS) - cell_len(label))
        yield "  ".join(["", label + padding, *cells, bar]).rstrip()
    if hidden := len(summary.shares) - len(shown):
        yield f"  and {hidden:,} rarer ones, which --json lists"
    for sentence in summary.sentences():
        yield from textwrap.wrap(one_line(sentence), _LINE_CELLS)
