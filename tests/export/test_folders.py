import json
import shutil
from pathlib import Path

import pytest

from wordsight import UsageError, Wordsight
from wordsight.files.folders import MANIFEST
from wordsight.files.inputs import Source, read_examples
from wordsight.files.tables.rows import folded
from wordsight.runs.variables import as_tags, gathered


def sort(*rows, **options):
    Wordsight.export(rows, folders="sorted", **options)
    inside = (path.relative_to("sorted").as_posix() for path in Path("sorted").rglob("*"))
    return sorted(n for n in inside if not n.startswith(".") and Path("sorted", n).is_file())


def test_copies_are_examples_and_share_nothing_with_their_originals(photo):
    rows = photo("a.png", "cat"), photo("b", "dog")
    assert sort(*rows) == ["cat/a.png", "dog/b.png"]
    assert [each.answer for each in read_examples(Path("sorted"))] == ["cat", "dog"]
    original = Path("photos/a.png").read_bytes()
    assert Path("sorted/cat/a.png").read_bytes() == original
    Path("sorted/cat/a.png").write_bytes(b"edited")
    assert Path("photos/a.png").read_bytes() == original


def test_copies_beside_their_originals_are_not_taken_for_more_photos(photo):
    Wordsight.export([photo("a.png", "cat")], folders="photos/sorted")
    source = Source(Path("photos"))
    assert ([item.id for item in source], source.skipped) == (["a.png"], {"exported folder": 1})
    assert [item.id for item in Source(Path("photos/sorted"))] == ["cat/a.png"]


def test_no_name_collides_and_no_label_escapes(photo, tmp_path):
    labels = ["../up", str(tmp_path / "out"), "..", "a/b", "a_b", "a\\b", "CON", ".x", "é" * 300]
    rows = [photo(f"{n}.png", label, labels) for n, label in enumerate(labels)]
    rows += [photo(name, "a_b", labels) for name in ("x/4.png", "y/4.PNG", "z/4-2.png")]
    names = sort(*rows)
    assert len(set(map(folded, names))) == len(rows)
    assert len({folded(name.split("/")[0]) for name in names}) == len(labels)
    assert {name.count("/") for name in names} == {1}
    assert "a_b/4.png" in names
    assert {path.name for path in tmp_path.iterdir()} == {"photos", "sorted"}
    assert sort(*rows) == names


def test_a_repeat_moves_its_own_copies_and_keeps_the_users_files(photo):
    sort(*(photo(f"{name}.png", "cat") for name in "abc"))
    Path("sorted/cat/b.png").write_bytes(b"edited")
    Path("sorted/Dog").mkdir()
    Path("sorted/Dog/A.png").write_bytes(b"mine")
    shutil.copy("photos/a.png", "sorted/cat/mine.png")
    assert sort(photo("a.png", "dog"), photo("b.png", "dog"), photo("c.png", "cat")) == [
        "Dog/A.png",
        "Dog/a-2.png",
        "Dog/b.png",
        "cat/b.png",
        "cat/c.png",
        "cat/mine.png",
    ]
    assert Path("sorted/Dog/A.png").read_bytes() == b"mine"


def test_the_last_copy_of_a_picture_is_never_lost(photo):
    sort(*(photo(f"{name}.png", "cat") for name in "abc"))
    shutil.rmtree("photos")
    rows = photo("a.png", "dog"), photo("b.png", "dog", needs_review=True)
    assert sort(*rows, skip_doubtful=True) == ["cat/b.png", "cat/c.png", "dog/a.png"]


def test_an_emptied_folder_goes(photo):
    sort(photo("a.png", "cat"))
    assert sort(photo("a.png", "cat", needs_review=True), skip_doubtful=True) == []
    assert not Path("sorted/cat").exists()


def test_variables_and_several_labels(photo):
    def row(**answers):
        return gathered(
            {k: photo("a.png", v, ("yes", "no"), question=k) for k, v in answers.items()}
        )

    assert sort(row(pet="yes", big="no")) == ["big/no/a.png", "pet/yes/a.png"]
    tagged = as_tags(row(cat="yes", dog="no", rug="yes"), "")
    assert sort(tagged) == ["cat/a.png", "rug/a.png"]


def test_nothing_outside_the_folder_is_touched(photo):
    row = photo("a.png", "cat")
    sort(row)
    listed = {"../photos/a.png": row.trace.images[0].sha256}
    Path("sorted", MANIFEST).write_text(json.dumps({"version": 1, "copies": listed}))
    sort(row)
    assert Path("photos/a.png").exists()
    Path("sorted/dog").symlink_to("../photos")
    with pytest.raises(UsageError, match="link"):
        sort(photo("a.png", "dog"))
    with pytest.raises(UsageError, match="holds the originals"):
        Wordsight.export([row], folders="photos")


def test_moved_images_are_found_under_the_image_root(photo):
    row = photo("a.png", "cat")
    Path("photos").rename("moved")
    with pytest.raises(UsageError, match="--image-root"):
        sort(row)
    assert sort(row, image_root="moved") == ["cat/a.png"]
