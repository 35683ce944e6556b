"""The text in an image, in reading order."""

from collections.abc import Sequence
from statistics import fmean

from wordsight.cases import Case
from wordsight.models.findings import Finding
from wordsight.models.loading import Models
from wordsight.observe.views import find_in, views
from wordsight.settings import Settings

LINE_THRESHOLD = 0.8


def ocr(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    reader = models.finders.text
    for view, findings in find_in(reader, views(cases)):
        if lines := _in_reading_order([f for f in findings if f.score >= LINE_THRESHOLD]):
            text = " ".join(line.label for line in lines)
            score = fmean(line.score for line in lines)
            view.note("ocr", f'The image reads "{text}".', reader.name, score)


def _in_reading_order(lines: Sequence[Finding]) -> list[Finding]:
    """Row by row from the top, and from the left within a row."""
    rows: list[list[Finding]] = []
    for line in sorted(lines, key=_middle):
        if rows and _level(rows[-1][0], line):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: line.box[0])]


def _middle(line: Finding) -> float:
    return (line.box[1] + line.box[3]) / 2


def _level(upper: Finding, lower: Finding) -> bool:
    return lower.box[1] < _middle(upper) and _middle(lower) < upper.box[3]
