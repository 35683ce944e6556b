import json

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter
from PIL import Image

from wordsight.errors import UsageError
from wordsight.files.inputs import Source, TableOptions, read_examples
from wordsight.files.tables.rows import item_from_row

ROWS = [
    ["id", "image", "text"],
    ["007", "photos/a.jpg", "None"],
    ["1e5", "b.jpg", "café; it\u2019s 5 €"],
    ["NA", "c.jpg", 'two\nlines, "quoted"'],
]
CLEAN = 'id,image,text\n007,photos/a.jpg,None\n1e5,b.jpg,"café; it\u2019s 5 €"\n'
CLEAN += 'NA,c.jpg,"two\nlines, ""quoted"""\n'
SEMICOLONS = CLEAN.replace(",", ";").replace("lines;", "lines,")


@pytest.fixture
def table(tmp_path):
    def write(content, name="t.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def cells(path, **options):
    items = Source(path, TableOptions(**options))
    return [[i.id, i.image.relative_to(path.parent).as_posix(), i.text] for i in items]


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(e) for e in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        "Posts, January\n\n" + SEMICOLONS,
        "Image\n" + CLEAN,
        CLEAN.replace(",", "\t").replace("lines\t", "lines,"),
        CLEAN.replace("\n", "\r\n").replace("two\r", "two"),
        CLEAN.replace("None\n", "None\n\n,,\n"),
        CLEAN.replace("id,image,text", "ID, Image ,Text,,"),
        CLEAN.replace("photos/", "photos\\"),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(table, content):
    assert cells(table(content)) == ROWS[1:]


def test_an_accent_far_down_decides_the_encoding(table):
    content = "image,text\n" + "a.jpg,plain\n" * 9000 + "b.jpg,café\n"
    assert cells(table(content.encode("cp1252")))[-1][2] == "café"


def test_utf_8_is_read_past_the_sample_and_across_its_end(table, monkeypatch):
    content = "image,text\na.jpg,plain\nb.jpg,café\n"
    for size in range(20, len(content) + 1):
        monkeypatch.setattr("wordsight.files.text.SAMPLE_BYTES", size)
        assert cells(table(content))[-1][2] == "café"


def test_control_characters_in_a_cell_do_not_make_a_table_unreadable(table):
    assert cells(table("image,text\na,\x1b[31m\x01\n"))[0][2] == "\x1b[31m\x01"


def test_encoding_settles_a_code_page(table):
    path = table("image,text\na.jpg,кошка\n".encode("cp1251"))
    assert cells(path, encoding="cp1251")[0][2] == "кошка"


def test_workbooks_parquet_and_json_lines(tmp_path, table):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Coded in January")
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "Posts")
        for line, row in enumerate([*ROWS, [12, "d.jpg", ""]], 2):
            sheet.write_row(line, 1, row)
        sheet.merge_range(5, 3, 6, 3, ROWS[3][2])
    assert cells(tmp_path / "t.xlsx") == [*ROWS[1:], ["12", "d.jpg", ROWS[3][2]]]
    records = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "t.parquet")
    assert cells(tmp_path / "t.parquet") == ROWS[1:]
    assert cells(table("\n".join(map(json.dumps, records)), "t.jsonl")) == ROWS[1:]
    assert cells(table('{"image": "a", "text": "x\u2028y"}', "t.jsonl")) == [["1", "a", "x\u2028y"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", 'image,text\na,ok\nb,"open\nc,more\n', "line 3: a quote"),
        ("t.csv", "image,text\na,one, two\n", "line 2: 3 cells"),
        ("t.csv", "file,text\na,b\n", "no image or description column; it has file, text"),
        ("t.csv", "image,description\na,b\n", "both image and description"),
        ("t.csv", "image,Image\na,b\n", "image and Image"),
        ("t.csv", "image,image\na,b\n", "image twice"),
        ("t.csv", "", "empty"),
        ("t.jsonl", '{"image": "a"}\n{"ima', "line 2: not valid JSON"),
        ("t.xlsx", "image\na\n", "cannot read"),
        ("t.parquet", "image\na\n", "cannot read"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(table, name, content, message):
    with pytest.raises(UsageError, match=message):
        list(Source(table(content, name)))


def test_columns_are_mapped_ignored_and_passed_through(table, tmp_path):
    path = table("File,Caption,description,label\na.jpg,hello,Buy now,cat\n")
    columns = {"image": "file", "text": "Caption", "description": ""}
    (item,) = Source(path, TableOptions(columns, image_root=tmp_path.parent))
    assert (item.image, item.text, item.description) == (tmp_path.parent / "a.jpg", "hello", None)
    assert list(item.columns.values()) == ["a.jpg", "hello", "Buy now", "cat"]
    with pytest.raises(UsageError, match="no column 'Photo'"):
        Source(path, TableOptions({"image": "Photo"}))


def test_a_folder_is_searched_in_order_and_the_rest_is_counted(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    for name in ("10.JPG", "2.png", "sub/1.jpg", ".DS_Store", "._2.png", "Thumbs.db", "notes.txt"):
        (tmp_path / name).touch()
    source = Source(tmp_path, questions=["A?", "B?"])
    expected = [(name, q) for name in ("2.png", "10.JPG", "sub/1.jpg") for q in ("A?", "B?")]
    assert [(item.id, item.question) for item in source] == expected
    assert source.skipped.total() == 4


def test_examples_are_the_rows_with_an_answer(table):
    path = table("image,Gold\na.jpg,None\nb.jpg, \n")
    (example,) = read_examples(path, TableOptions({"answer": "Gold", "text": "Elsewhere"}))
    assert (example.item.id, example.answer) == ("t.csv:1", "None")
    with pytest.raises(UsageError, match="no answer or label"):
        read_examples(path)


@pytest.mark.parametrize("choices", ["a | a|7", ["a", "a", 7], "['a', 'a', '7']"])
def test_choices(choices):
    assert item_from_row({"choices": choices}, 1).choices == ("a", "a", "7")


def test_python_rows():
    image = Image.new("RGB", (1, 1))
    item = item_from_row({"image": image, "image2": b"x", "text": float("nan"), "answer": "a"}, 3)
    assert (item.id, item.image, item.image2, item.text) == ("3", image, b"x", "")
    assert list(item.columns) == ["text", "answer"]
    assert "a|b|c" in item_from_row({"choices": "a,b"}, 1).problem
