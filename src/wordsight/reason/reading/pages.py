"""Decide which images are worth reading, and gather each row's text."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from wordsight.cases import Case, live
from wordsight.models.loading import Models
from wordsight.observe.layout import Row, typed_rows
from wordsight.observe.ocr import PROMINENT_LENGTH, read_rows, with_text
from wordsight.observe.views import View, find_in, given_words, views
from wordsight.reason.reading import questions
from wordsight.reason.reading.spans import Page
from wordsight.settings import Settings

# The share of an image that has one tone: more in a page, a screen or a chart than in most photos.
_PLAIN_GROUND = 0.45
_ANY_LENGTH = 0.01
_MOST_LINES = 1000  # each is compared with every other
_LINE_THRESHOLD = 0.75  # doubtful lines are kept, since a span's legibility is weighed


def worth_reading(cases: Sequence[Case], settings: Settings, models: Models) -> list[Case]:
    """Each test costs a tenth of the next: the question's words, the tones, a glance for lines."""
    wanted = {case for case in cases if questions.must_be_printed(case.item)}
    has_own_prompt = settings.template or settings.rewrites
    if has_own_prompt or (settings.observe and "ocr" not in settings.observe):
        return [case for case in cases if case in wanted]
    likely: list[View] = []
    unlikely: list[View] = []
    for view in views([case for case in cases if case not in wanted]):
        question = view.case.item.question
        could_be = not (questions.is_never_printed(question) or questions.is_count(question))
        if settings.observe or (could_be and questions.is_usually_printed(question)):
            wanted.add(view.case)
        else:
            (likely if could_be and questions.is_often_printed(question) else unlikely).append(view)
    grounds = find_in(models.finders.plain_ground, unlikely)
    plain = [view for view, share in grounds if share >= _PLAIN_GROUND]
    seen = with_text(likely, models, _ANY_LENGTH) + with_text(plain, models, PROMINENT_LENGTH)
    wanted.update(view.case for view in seen)
    return [case for case in live(cases) if case in wanted]


def pages_of(cases: Sequence[Case], models: Models) -> dict[Case, Page]:
    """What the user typed is read too, where nothing else could answer."""
    rows: dict[Case, list[Row]] = {case: [] for case in cases}
    for view, found in read_rows(views(cases), models, _LINE_THRESHOLD):
        rows[view.case] += found
    for case in cases:
        if questions.must_be_printed(case.item):
            rows[case] += typed_rows("\n".join([*given_words(case).values(), case.item.text]))
    return {case: Page(_first_rows(case, rows[case])) for case in live(cases)}


def _first_rows(case: Case, rows: Sequence[Row]) -> Sequence[Row]:
    kept = bisect_right(list(accumulate(map(len, rows))), _MOST_LINES)
    if kept < len(rows):
        case.warnings.append(f"Only the first {_MOST_LINES:,} lines of text were read.")
    return rows[:kept]
