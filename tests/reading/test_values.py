from datetime import date

import pytest

from wordsight.files.tables.values import as_value, canonical, dates_in, decimal_mark, numbers_in


@pytest.mark.parametrize(
    ("printed", "number"),
    [
        ("RM 69.20", "69.20"),
        ("$1,234.50", "1234.50"),
        ("1.234,50 €", "1234.50"),
        ("12,50€", "12.50"),
        ("1 234,50 kr", "1234.50"),
        ("CHF 1'234.50", "1234.50"),
        ("₹1,23,456.78", "123456.78"),
        ("¥1,200", "1200"),
        ("-$7.89", "-7.89"),
        ("RM .50", "0.50"),
        ("0.125", "0.125"),
        ("45%", "45"),
        ("21/03/2018 10:50", None),
        ("3 or 4", None),
    ],
)
def test_a_number_is_written_in_one_way(printed, number):
    assert canonical(printed, "number") == number
    assert number is None or canonical(number, "number") == number


def test_the_pages_other_amounts_tell_thousands_from_decimals():
    def read(page):
        return next(numbers_in(page, decimal_mark(page)))[-1]

    assert read("1.250 and 3,50") == read("1,250 and 3.50") == "1250"
    assert read("1,250 and 3,50") == read("1.250 and 3.50") == "1.250"


@pytest.mark.parametrize(
    "printed",
    [
        *("21/03/2018", "03/21/18", "21.3.2018", "2018-03-21", "21-03-201811:23", "21MAR18"),
        *("March 21st, 2018", "21. März 2018", "21 de marzo de 2018", "2018年3月21日"),
    ],
)
def test_a_date_is_written_in_one_way(printed):
    assert canonical(f"on {printed}", "date") == "2018-03-21"
    assert not dates_in(printed)[0].is_ambiguous


@pytest.mark.parametrize("printed", ["31/02/2018", "12 items 20", "03-87686092", "1.2.3.4"])
def test_other_figures_are_no_dates(printed):
    assert dates_in(printed) == []


def test_a_number_that_a_float_would_round_stays_text():
    assert as_value("69.20", "number") == 69.2
    assert as_value("2018021951320026157", "number") == "2018021951320026157"
    assert as_value("2018-03-21", "date") == date(2018, 3, 21)
    assert as_value("0042", "text") == "0042"
