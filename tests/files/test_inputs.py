import json
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter
from PIL import Image
from scripted import ScriptedModel

from wordsight import Wordsight
from wordsight.errors import RowError, UsageError
from wordsight.files.images import identify
from wordsight.files.inputs import Source, TableOptions, read_examples
from wordsight.files.tables.rows import build_item, choice_named, locate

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


def item_from(**row):
    return build_item(row, "3", {name: name for name in row if name != "answer"}, Path("/photos"))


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
        f"```csv\n{CLEAN}```\n",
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


@pytest.mark.parametrize(
    "choices",
    [
        "a | a|7",
        ["a", "a", 7],
        "['a', 'a', '7']",
        "['a' 'a'\n '7']",
        '["a", "a", 7, null]',
        '{"choices": ["a", "a", "7"]}',
    ],
)
def test_choices(choices):
    assert item_from(choices=choices).choices == ("a", "a", "7")


def test_python_rows():
    image = Image.new("RGB", (1, 1))
    item = item_from(image=image, image2=b"x", text=float("nan"), answer="a")
    assert (item.id, item.image, item.image2, item.text) == ("3", image, b"x", "")
    assert list(item.columns) == ["text", "answer"]
    assert "a|b|c" in item_from(choices="a,b").problem


def test_a_list_of_images_is_one_or_a_pair():
    first, second = ({"bytes": content, "path": None} for content in (b"1", b"2"))
    assert (item_from(image=[first]).image, item_from(image=[first]).warnings) == (b"1", ())
    assert item_from(image=[first, second]).image2 == b"2"
    assert item_from(image="['a.jpg', 'b.jpg']").image2 == Path("/photos/b.jpg")
    assert "3 images" in item_from(image=[first] * 3).problem


def test_no_message_quotes_a_long_cell(table):
    assert len(item_from(choices="word " * 1000).problem) < 120
    with pytest.raises(RowError) as row_error:
        identify(item_from(image="data:image/png;base64," + "A" * 10**5).image)
    with pytest.raises(UsageError) as usage_error:
        Source(table(",".join(f"{n} " + "word " * 100 for n in range(100))))
    assert max(len(str(row_error.value)), len(str(usage_error.value))) < 700


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ('a\t"Best ever\nb\tMorning\nc\tA 6"\n', ['"Best ever', "Morning", 'A 6"']),
        ('a\t"Monday" mood\nb\t"never closed\n', ['"Monday" mood', '"never closed']),
        ('a\t"Hello"\nb\tplain\n', ['"Hello"', "plain"]),
        ('a\t"say ""hi"""\nb\t"two\nlines"\n', ['say "hi"', "two\nlines"]),
    ],
)
def test_quotes_in_tsv_are_text_unless_a_program_needed_them(table, content, texts):
    assert [text for *_, text in cells(table("image\ttext\n" + content, "t.tsv"))] == texts


def test_a_data_row_with_the_names_of_columns_is_data(table):
    path = table("image,post_type,reply_type\na,photo,video\nb,text,image\nc,photo,video\n")
    assert [image for _, image, _ in cells(path)] == ["a", "b", "c"]
    with pytest.raises(UsageError, match="it has file, kind"):
        Source(table("file,kind\na.jpg,image\nb.jpg,text\n"))


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Ужасный кофе и грубый персонал"),
        ("cp1252", "café"),
        ("gbk", "咖啡太难喝了服务很差"),
        ("big5", "咖啡太難喝了服務很差"),
        ("cp932", "コーヒーがまずい、店員も失礼だ"),
        ("cp949", "커피가 맛이 없어요"),
    ],
)
def test_code_pages_are_known_by_their_script(table, encoding, text):
    rows = "".join(f"photos/2024/holiday/IMG_{n:04}.jpg;{text}\r\n" for n in range(20))
    assert cells(table(f"image;text\r\n{rows}".encode(encoding)))[0][2] == text


def test_a_guessed_code_page_is_shown_on_a_cell(table, caplog):
    path = table("image;text\na.jpg;świetna kawa\n".encode("cp1250"))
    assert cells(path)[0][2] == "œwietna kawa"
    assert "line 2 has 'œwietna kawa'" in caplog.text
    assert "--encoding" in caplog.text


def test_a_blank_image_cell_is_a_warning_and_a_blank_column_is_refused(table):
    items = Source(table("image,image2,text\na.jpg,,one\n,,two\n"))
    blank = "The image cell is blank, so no image was seen for it."
    assert [item.warnings for item in items] == [(), (blank,)]
    for failed_download in (None, b"", float("nan"), {"bytes": None, "path": None}, []):
        assert item_from(image=failed_download, text="two").warnings == (blank,)
    assert not item_from(image=None, description="a cat").warnings
    path = table("image,text\n,one\n ,two\n")
    with pytest.raises(UsageError, match="blank throughout"):
        Source(path)
    assert [item.warnings for item in Source(path, TableOptions({"image": ""}))] == [(), ()]


def test_class_numbers_get_their_names_from_the_schema(tmp_path):
    label = {"_type": "ClassLabel", "names": ["cat", "dog"]}
    features = {"label": label, "tags": {"_type": "List", "feature": label}}
    data = pyarrow.table({"image": [*"abc"], "label": [1, -1, 0], "tags": [[0, 1], [1], None]})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pyarrow.parquet.write_table(data.replace_schema_metadata(metadata), tmp_path / "t.parquet")
    for column, answers in {"label": ["dog", "cat"], "tags": ["cat|dog", "dog"]}.items():
        examples = read_examples(tmp_path / "t.parquet", TableOptions({"answer": column}))
        assert [example.answer for example in examples] == answers


def test_labels_as_label_studio_and_pandas_save_them(table):
    path = table('image,label\na,"{""choices"": [""a cat"", ""a cup""]}"\nb,a cup\n')
    assert [example.answer for example in read_examples(path)] == ["a cat|a cup", "a cup"]
    assert (choice_named("1.0", ["10", "1"]), choice_named("1.5", ["1", "15"])) == ("1", None)


def test_corrections_are_not_read_with_the_inputs_options(table, tmp_path):
    path = table("image,text,answer,review_key\na.jpg,café,cat,1\n")
    options = TableOptions({"answer": "gold"}, image_root=tmp_path.parent, encoding="cp1251")
    (example,) = read_examples(path, options)
    assert (example.item.image, example.item.text) == (tmp_path / "a.jpg", "café")


@pytest.mark.parametrize(
    "written",
    [
        "Fotos/caf\xe9 1.JPG",
        "fotos/CAF\xc9\xa01.jpg",
        '"Fotos\\caf\xe9 1.JPG"',
        "'ROOT/Fotos/cafe\u0301 1.JPG'",
        "file://ROOT/Fotos/caf%C3%A9%201.JPG",
        "file://localhostROOT/Fotos/caf%C3%A9%201.JPG",
    ],
)
def test_a_file_is_found_however_its_name_is_spelt(tmp_path, written):
    (tmp_path / "Fotos").mkdir()
    (file := tmp_path / "Fotos/cafe\u0301 1.JPG").touch()
    assert locate(written.replace("ROOT", str(tmp_path)), tmp_path).samefile(file)


def test_a_name_that_fits_two_files_is_not_guessed(tmp_path):
    (tmp_path / "a.JPG").touch()
    (tmp_path / "A.jpg").touch()
    if (tmp_path / "a.jpg").exists():
        pytest.skip("this disk ignores case")
    assert locate("a.jpg", tmp_path) == tmp_path / "a.jpg"
    assert locate("A.jpg", tmp_path) == tmp_path / "A.jpg"


def test_labels_that_are_all_bare_numbers_get_a_warning(caplog):
    sight = Wordsight(llm=ScriptedModel(), vision=ScriptedModel())
    sight.classify_all([], ["7", "seven"])
    assert not caplog.text
    sight.classify_all([], ["7", "8.0", "9"])
    assert "bare numbers" in caplog.text


def test_text_alone_from_python_is_no_missing_image():
    sight = Wordsight(llm=ScriptedModel(), vision=ScriptedModel())
    assert sight.ask(None, "Who?", text="Purring", image2=None).warnings == ()
