"""The text in an image, as one sentence that keeps its lines."""

from collections.abc import Sequence
from statistics import fmean

from wordsight.cases import Case
from wordsight.models.detectors.ocr_lines import TextLine
from wordsight.models.loading import Models
from wordsight.observe.layout import Row, in_rows, text_of
from wordsight.observe.views import View, find_in, views
from wordsight.settings import Settings

LINE_THRESHOLD = 0.91
CHARACTER_THRESHOLD = 0.98  # a tap or a lamp can look like one character
# In widths of the image: a meme, a poster or a page has more, a watermark or a logo less.
PROMINENT_LENGTH = 0.6


def ocr(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    for view, rows in read_rows(views(cases), models):
        note_rows(view, rows, models)


def with_prominent_text(cases: Sequence[Case], settings: Settings, models: Models) -> list[Case]:
    """None where the user or the method chose the observers."""
    if settings.observe or not settings.parts.reads_text:
        return []
    return list({view.case: None for view in with_text(views(cases), models, PROMINENT_LENGTH)})


def with_text(seen: Sequence[View], models: Models, least_length: float) -> list[View]:
    lengths = find_in(models.finders.text_length, seen)
    return [view for view, length in lengths if length >= least_length]


def read_rows(
    seen: Sequence[View], models: Models, threshold: float = LINE_THRESHOLD
) -> list[tuple[View, list[Row]]]:
    def is_sure(line: TextLine) -> bool:
        return line.score >= (threshold if len(line.text) > 1 else CHARACTER_THRESHOLD)

    found = find_in(models.finders.text, seen)
    return [(view, in_rows(list(filter(is_sure, lines)), view.side)) for view, lines in found]


def note_rows(view: View, rows: Sequence[Row], models: Models) -> None:
    if rows and not any((o.kind, o.image) == ("ocr", view.side) for o in view.case.observations):
        text, score = text_of(rows, "\n"), fmean(cell.line.score for row in rows for cell in row)
        view.note("ocr", f'The image reads "{text}".', models.finders.text.name, score)
