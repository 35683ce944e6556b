import zipfile

import pytest
import xlsxwriter
from PIL import Image

from wordsight.errors import UsageError
from wordsight.files.inputs import Source


@pytest.fixture
def book(tmp_path):
    book = xlsxwriter.Workbook(tmp_path / "t.xlsx")
    book.add_worksheet().write_row(1, 1, ["id", "image", "text"])
    return book


def read(book):
    book.close()
    return list(Source(book.filename))


def test_ids_are_read_as_they_are_shown(book, caplog):
    ids = [
        (7, "00000", "00007"),
        (1234567, "00000", "1234567"),
        (12, '"P-"000', "P-012"),
        (21340001, "00000\\-0000", "02134-0001"),
        (7, "0.00", "7"),
        (1.23456789012345e18, "0", "1234567890123450000"),
    ]
    for row, (number, shown_as, _) in enumerate(ids, 2):
        book.worksheets()[0].write(row, 1, number, book.add_format({"num_format": shown_as}))
        book.worksheets()[0].write(row, 2, "a.jpg")
    assert [item.id for item in read(book)] == [shown for *_, shown in ids]
    assert "row 8: a spreadsheet keeps only 15 digits" in caplog.text


def test_numbered_ids_in_a_sheet_whose_formats_are_not_read_get_a_warning(tmp_path, caplog):
    def cell(value):
        kind = "string" if isinstance(value, str) else "float"
        attributes = f'office:value-type="{kind}"' + f' office:value="{value}"' * (kind == "float")
        return f"<table:table-cell {attributes}><text:p>{value}</text:p></table:table-cell>"

    rows = [["post_id", "image", "paid"], [7, "a.jpg", 5]]
    cells = "".join(f"<table:table-row>{''.join(map(cell, r))}</table:table-row>" for r in rows)
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr("content.xml", f'<table:table table:name="posts">{cells}</table:table>')
    (item,) = Source(tmp_path / "t.ods")
    assert item.columns["post_id"] == 7
    assert "column post_id has numbers, which are read without any leading zeros" in caplog.text
    assert "paid" not in caplog.text


def test_an_image_cell_follows_its_link_and_other_cells_do_not(book, tmp_path):
    (tmp_path / "shown.jpg").touch()
    sheet = book.worksheets()[0]
    sheet.write_url(2, 2, "external:photos/my cat.jpg", string="photo")
    sheet.write_url(2, 3, "https://example.org/post", string="A post")
    sheet.write_formula(3, 2, '=HYPERLINK("photos\\dog.jpg", "open")', value="open")
    sheet.write_url(4, 2, "external:stale.jpg", string="shown.jpg")
    sheet.write_url(5, 2, "https://example.org/a.jpg", string="photo")
    *files, remote = read(book)
    names = ["photos/my cat.jpg", "photos/dog.jpg", "shown.jpg"]
    assert [item.image for item in files] == [tmp_path / name for name in names]
    assert (files[0].text, files[0].urls) == ("A post", ())
    assert remote.urls == ("https://example.org/a.jpg",)


@pytest.mark.parametrize("place", ["embed_image", "insert_image"])
def test_pictures_inside_a_workbook_are_refused(book, tmp_path, place):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    getattr(book.worksheets()[0], place)(2, 2, tmp_path / "a.png")
    book.worksheets()[0].write(2, 3, "A listing")
    with pytest.raises(UsageError, match="pictures inside a workbook are not read"):
        read(book)
