"""Settle whether 03/05/18 is in March or in May, from dates that can be read in only one way."""

from collections import Counter
from collections.abc import Iterable, Sequence

from wordsight.cases import Case
from wordsight.reason.reading.pages import pages_of
from wordsight.reason.reading.spans import Page
from wordsight.reason.steps import Context
from wordsight.records import DateOrder

_MAJORITY = 5  # to one; a collection that is more mixed than this settles nothing
_ENOUGH_PAGES = 12
_MOST_PAGES = 200
_AT_ONCE = 8


def order_on(page: Page) -> DateOrder | None:
    dates = (span.date for span in page.spans("date", None))
    return _agreed(each.only_order for each in dates if each)


def survey_dates(cases: Sequence[Case], context: Context) -> None:
    """The pages are cached, so reading them early costs nothing."""
    for question in dict.fromkeys(c.item.question for c in cases if c.item.answer_type == "date"):
        if context.settings.date_order or context.date_orders.get(question):
            continue
        sample = [case for case in cases if case.item.question == question][:_MOST_PAGES]
        orders: list[DateOrder] = []
        for start in range(0, len(sample), _AT_ONCE):
            if len(orders) < _ENOUGH_PAGES:
                pages = pages_of(sample[start : start + _AT_ONCE], context.models)
                orders += filter(None, map(order_on, pages.values()))
        context.date_orders[question] = _agreed(orders)


def _agreed(orders: Iterable[DateOrder | None]) -> DateOrder | None:
    votes = Counter(filter(None, orders))
    return next((o for o, n in votes.items() if n >= _MAJORITY * (votes.total() - n)), None)
