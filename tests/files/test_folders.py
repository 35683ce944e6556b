import pytest

from wordsight.errors import UsageError
from wordsight.files.inputs import Source, read_examples


@pytest.fixture
def folder(tmp_path):
    def fill(*names):
        for name in names:
            (tmp_path / "pets" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "pets" / name).touch()
        return tmp_path / "pets"

    return fill


def test_deleted_files_and_snapshots_are_skipped(folder):
    bins = ("#recycle", "#snapshot", "$RECYCLE.BIN", "$Recycle.Bin", "@Recycle", "a/@eaDir")
    source = Source(folder("recycle/1.jpg", *(f"{name}/1.jpg" for name in bins)))
    assert [item.id for item in source] == ["recycle/1.jpg"]


def test_subfolders_name_the_labels_of_examples(folder, caplog):
    root = folder("cat/1.jpg", "cat/old/2.png", "cafe\u0301/1.jpg", "docs/a.txt", "loose.jpg")
    examples = read_examples(root)
    assert [example.answer for example in examples] == ["café", "cat", "cat"]
    assert examples[2].item.image == root / "cat/old/2.png"
    assert "in no subfolder: 1" in caplog.text
    assert not {example.item.id for example in examples} & {item.id for item in Source(root)}
    assert read_examples(root, plain_ids=True)[1].item.id == "cat/1.jpg"


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["1.jpg", "cat/notes.txt"], "no subfolders with images"),
        (["train/cat/1.jpg", "test/cat/1.jpg"], "not labels.*pets/train"),
    ],
)
def test_a_folder_with_no_labels_is_refused(folder, names, message):
    with pytest.raises(UsageError, match=message):
        read_examples(folder(*names))
