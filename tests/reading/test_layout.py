from scripted import line

from wordsight.observe.layout import in_rows, text_of
from wordsight.reason.reading.figures import parts_in_sums, ticks
from wordsight.reason.reading.spans import Page


def text(*lines):
    return text_of(in_rows(lines, 0), "\n").splitlines()


def test_a_value_stays_beside_its_caption():
    lines = [line("9.00", 800, 104), line("Tax", 0, 130), line("Total", 0, 100)]
    assert text(*lines, line("0.54", 800, 134)) == ["Total 9.00", "Tax 0.54"]


def test_columns_of_prose_are_not_interleaved():
    columns = [(0, "left"), (500, "right")]
    lines = [line(f"the {side} line {n}", x, 25 * n) for n in range(3) for x, side in columns]
    assert text(*lines) == [f"the {side} line {n}" for _, side in columns for n in range(3)]


def test_the_ticks_of_an_axis_are_told_from_its_values():
    lines = [line(str(20 * n), 0, 400 - 100 * n) for n in range(4)]
    page = Page(in_rows([*lines, line("40", 300, 150), line("57", 600, 50)], 0))
    numbers = page.spans("number", None)
    assert [s.value for s in numbers if s.cell not in ticks(numbers, page)] == ["57", "40"]


def test_an_amounts_part_in_the_arithmetic_is_found():
    amounts = ["10.00", "0.62", "10.62", "0.02", "10.60", "20.00", "9.40"]
    page = Page(in_rows([line(each, 0, 30 * n) for n, each in enumerate(amounts)], 0))
    assert parts_in_sums(page.spans("number", None)) == {
        "10.00": {"term"},
        "10.62": {"sum", "term"},
        "10.60": {"sum", "difference"},
        "20.00": {"minuend"},
    }
