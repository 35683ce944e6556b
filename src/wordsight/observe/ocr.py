"""The text in an image, in reading order."""

from collections.abc import Sequence
from statistics import fmean

from wordsight.cases import Case
from wordsight.models.detectors.findings import Finding
from wordsight.models.loading import Models
from wordsight.observe.views import find_in, views
from wordsight.settings import Settings

LINE_THRESHOLD = 0.91
CHARACTER_THRESHOLD = 0.98  # a tap or a lamp can look like one character


def ocr(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    reader = models.finders.text
    for view, findings in find_in(reader, views(cases)):
        if lines := _in_reading_order(list(filter(_is_sure, findings))):
            text = " ".join(line.label for line in lines)
            score = fmean(line.score for line in lines)
            view.note("ocr", f'The image reads "{text}".', reader.name, score)


def _is_sure(line: Finding) -> bool:
    return line.score >= (LINE_THRESHOLD if len(line.label) > 1 else CHARACTER_THRESHOLD)


def _in_reading_order(lines: Sequence[Finding]) -> list[Finding]:
    """Row by row from the top, and from the left within a row."""
    rows: list[list[Finding]] = []
    for line in sorted(lines, key=_middle):
        if rows and all(_beside(other, line) for other in rows[-1]):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [line for row in rows for line in sorted(row, key=lambda line: line.box[0])]


def _middle(line: Finding) -> float:
    return (line.box[1] + line.box[3]) / 2


def _beside(upper: Finding, lower: Finding) -> bool:
    """The boxes of slanted lines overlap, though one line is under the other."""
    level = lower.box[1] < _middle(upper) or _middle(lower) < upper.box[3]
    return level and not upper.box[0] < (lower.box[0] + lower.box[2]) / 2 < upper.box[2]
