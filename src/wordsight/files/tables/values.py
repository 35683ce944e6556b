"""Find the numbers and dates in a line of text, and write each in one way: 69.20, 2018-03-21."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache

from wordsight.records import AnswerType, DateOrder

_MONTH_LANGUAGES = ["en", "de", "es", "fr", "id", "it", "nl", "pl", "pt", "sv", "tr", "ms", "ru"]
_MONTHS = "january february march april may june july august september october november december"
_EXACT_DIGITS = 15  # of a float, and of a number in Excel
_NUMBER = re.compile(
    r"""(?<![\d.,])(?P<sign>(?<![\w)%])[-\N{MINUS SIGN}][^\w\s.,]?)?
    (?P<digits>
        \d{1,3}(?:[ ]\d{3})+(?:,\d\d?)?(?![.,]?\d)
      | \d{1,3}(?:[.,'\N{RIGHT SINGLE QUOTATION MARK}]\d{2,3})*[.,'\N{RIGHT SINGLE QUOTATION MARK}]
        \d{3}(?:[.,]\d+)?(?!\d)
      | \d+(?:[.,]\d+|\.[ ]\d\d(?![.,]?\d))?
      | (?<!\w)\.\d+
    )""",
    re.VERBOSE,
)
_TIME = re.compile(r"\d\d?:\d\d(?::\d\d)?")
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?"
_MONTH = r"(?P<month>[^\W\d_]{3,12})"
_GAP = r"(?:[ .,/'-]{0,3}| de )"
# OCR may lose the space between a year and the time of day.
_YEAR = r"(?P<year>(?:19|20)\d\d|\d\d)(?=\d\d:\d\d|(?![.,:/-]?\d))"
_DATES = [
    re.compile(rf"(?<!\d)(?<!\d[./-]){pattern}", re.IGNORECASE)
    for pattern in (
        r"(?P<year>(?:19|20)\d\d) ?[./年년-] ?(?P<month>\d\d?) ?[./月월-] ?(?P<day>\d\d?)",
        rf"(?P<first>\d\d?) ?(?P<mark>[./-]) ?(?P<second>\d\d?) ?(?P=mark) ?{_YEAR}",
        rf"{_DAY}(?:{_GAP}| of ){_MONTH}{_GAP}{_YEAR}",
        rf"\b{_MONTH}{_GAP}{_DAY}[ .,/'-]{{1,3}}{_YEAR}",
        rf"(?P<year>(?:19|20)\d\d){_GAP}{_MONTH}{_GAP}{_DAY}(?!\d)",
    )
]


@dataclass(frozen=True)
class PrintedDate:
    start: int
    end: int
    readings: dict[DateOrder | None, date]  # the key is None where the order is plain to see

    @property
    def is_ambiguous(self) -> bool:
        return len({day for order, day in self.readings.items() if order != "ymd"}) > 1

    @property
    def only_order(self) -> DateOrder | None:
        """Of day and month, where one of them is past 12."""
        orders = [order for order in self.readings if order in ("dmy", "mdy")]
        return orders[0] if len(orders) == 1 else None

    def read_as(self, order: DateOrder | None) -> date:
        return self.readings.get(order) or next(iter(self.readings.values()))


def dates_in(text: str) -> list[PrintedDate]:
    found: list[PrintedDate] = []
    for match in (match for pattern in _DATES for match in pattern.finditer(text)):
        is_new = all(match.end() <= each.start or each.end <= match.start() for each in found)
        if is_new and (readings := _readings(match.groupdict())):
            found.append(PrintedDate(match.start(), match.end(), readings))
    return found


def _readings(parts: dict[str, str]) -> dict[DateOrder | None, date]:
    year = parts["year"]
    orders: dict[DateOrder | None, tuple[str, str, str]]
    if "first" in parts:
        first, second = parts["first"], parts["second"]
        orders = {"dmy": (year, second, first), "mdy": (year, first, second)}
        orders |= {"ymd": (first, second, year)} if len(first) == len(year) == 2 else {}
    else:
        orders = {None: (year, parts["month"], parts["day"])}
    return {order: day for order, fields in orders.items() if (day := _date(*fields))}


def _date(year: str, month: str, day: str) -> date | None:
    number = int(month) if month.isdecimal() else _month_names().get(month.casefold())
    form = "%Y %m %d" if len(year) == 4 else "%y %m %d"
    try:
        return datetime.strptime(f"{year} {number} {day}", form).date()
    except ValueError:
        return None


@cache
def _month_names() -> dict[str, int]:
    """Where two languages share a name, the earlier one has it."""
    from dateparser.languages.loader import default_loader

    return {
        name: number
        for language in reversed(_MONTH_LANGUAGES)
        for number, month in enumerate(_MONTHS.split(), 1)
        for name in default_loader.get_locale(language).info[month]
    }


def decimal_mark(text: str) -> str:
    """The mark that a page puts before its decimals. It settles what `1.250` and `1,250` mean."""
    marks = re.findall(r"\d([.,])\d\d?(?![.,:/-]?\d)", _without_moments(text))
    return "," if marks.count(",") > marks.count(".") else "."


def numbers_in(text: str, usual_mark: str) -> Iterator[tuple[int, int, str]]:
    """Where each number starts and ends, and its plain digits. Dates and times hold none."""
    from price_parser.parser import parse_number

    for match in _NUMBER.finditer(_without_moments(text)):
        digits = re.sub(r"[^\d.,]", "", match["digits"])
        amount = parse_number(digits, _own_mark(digits) or usual_mark)
        if amount is not None:
            yield match.start(), match.end(), f"{-amount if match['sign'] else amount:f}"


def _own_mark(digits: str) -> str | None:
    """None for a lone mark before three digits, which may part thousands or decimals."""
    marks = re.findall(r"[.,]", digits)
    if not marks or re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        return None
    if len(marks) > 1 and len(set(marks)) == 1:
        return "." if marks[0] == "," else ","
    return str(marks[-1])


def _without_moments(text: str) -> str:
    for each in dates_in(text):
        text = text[: each.start] + "_" * (each.end - each.start) + text[each.end :]
    return _TIME.sub(lambda time: "_" * len(time[0]), text)


def canonical(text: str, kind: AnswerType, order: DateOrder | None = None) -> str | None:
    """None unless the text holds just one value of this type."""
    if kind == "number":
        found = {number for *_, number in numbers_in(text, ".")}
    elif kind == "date":
        found = {each.read_as(order).isoformat() for each in dates_in(text)}
    else:
        found = {text}
    return found.pop() if len(found) == 1 else None


def as_value(answer: str | None, kind: AnswerType | None) -> float | date | str | None:
    """A canonical answer as a table holds it. A number that a float would round stays text."""
    with suppress(ValueError):
        if answer and kind == "date":
            return date.fromisoformat(answer)
        if answer and kind == "number" and sum(map(str.isdigit, answer)) <= _EXACT_DIGITS:
            return float(answer)
    return answer
