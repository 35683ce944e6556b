"""What holds for any input to the parsers that we wrote. The examples are the same on every run."""

import csv
import io
import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wordsight.errors import UsageError
from wordsight.files.tables.reading import open_table
from wordsight.files.tables.rows import ROLES, as_choices
from wordsight.files.templates import SLOTS, load_template

seeded = settings(max_examples=100, derandomize=True, database=None, deadline=None)

# Made of the very things that could be taken for a header, a separator, a quote or a list.
PIECES = [*ROLES, *",;|\t\n\"'[]{}\\ ", "cat", "café", "猫", "7", "None"]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
cells = st.one_of(st.sampled_from(ROLES), texts).map(str.strip)
titles = st.lists(
    st.sampled_from(["", "Image", "Posts, January", "Coded by A; checked by B", "Round 2 | final"]),
    max_size=3,
)


@st.composite
def tables(draw, cells=cells):
    """A header and rows, of which the first cell of each is never blank."""
    key = draw(st.sampled_from(["image", "description"]))
    others = st.sampled_from(["id", "text", "kind", "posted by", "notes"])
    header = [key, *draw(st.lists(others, min_size=1, max_size=4, unique=True))]
    width = len(header) - 1
    rest = draw(st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1, max_size=4))
    first = "{}.jpg" if key == "image" else "photo {}"
    order = draw(st.permutations(range(len(header))))
    grid = [header, *([first.format(n), *row] for n, row in enumerate(rest))]
    return [[row[at] for at in order] for row in grid]


def read(content, name):
    with TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(content.encode())
        table = open_table(path, ROLES, "utf-8")
        return [list(table.columns), *(list(row.values()) for row in table.rows())]


@seeded
@given(
    tables(), titles, st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
)
def test_the_header_is_found_whatever_stands_above_and_below_it(grid, above, delimiter, quoting):
    file = io.StringIO()
    file.writelines(f"{title}\r\n" for title in above)
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(grid)
    assert read(file.getvalue(), "t.csv") == grid


@seeded
@given(tables(cells.filter(lambda cell: not {"\t", "\n"} & set(cell))))
def test_plain_tsv_never_loses_a_row(grid):
    found = read("".join("\t".join(row) + "\n" for row in grid), "t.tsv")
    assert len(found) == len(grid)
    for row, written in zip(found, grid, strict=True):
        for cell, text in zip(row, written, strict=True):
            assert cell == text or text == '"{}"'.format(cell.replace('"', '""'))


@seeded
@given(st.lists(texts, max_size=5).map("\n".join), st.sampled_from(["t.csv", "t.tsv", "t.jsonl"]))
def test_any_text_is_a_table_or_is_refused(content, name):
    with suppress(UsageError):
        header, *rows = read(content, name)
        assert all(len(row) >= len(header) for row in rows) or name == "t.jsonl"


@seeded
@given(st.lists(cells.filter(bool), min_size=2, max_size=30))
def test_choices_come_back_however_they_were_listed(choices):
    array = np.array(choices)
    for written in (choices, array, json.dumps(choices), str(choices), str(array), str([*array])):
        assert as_choices(written) == tuple(choices)


@seeded
@given(st.lists(st.sampled_from([*PIECES, *(f"{{{s}}}" for s in SLOTS), *"!:.0r"]), max_size=8))
def test_a_template_is_refused_or_can_be_filled(pieces):
    with suppress(UsageError):
        template = load_template("".join(pieces))
        filled = template.query.format_map(dict.fromkeys(template.slots, "<{filled}>"))
        template.header.format_map(dict.fromkeys(SLOTS, ""))
        assert "<{filled}>" in filled
        assert template.slots <= set(SLOTS)


@seeded
@given(texts, texts)
def test_words_with_doubled_braces_come_through_a_template(before, after):
    before, after = (f"<{text}>".replace("\\", "") for text in (before, after))
    header, query = (text.replace("{", "{{").replace("}", "}}") for text in (before, after))
    template = load_template(f"{header}{{examples}}{query}{{image}}")
    assert (template.header.format(), template.query.format(image="")) == (before, after)


def test_a_slots_name_in_doubled_braces_is_text():
    template = load_template("Say {{examples}}. {image}")
    assert (template.header, template.query.format(image="x")) == ("", "Say {examples}. x")
