import json

import pytest

from wordsight.errors import UsageError
from wordsight.files.descriptions import Descriptions
from wordsight.files.images import content_hash
from wordsight.files.inputs import Source
from wordsight.files.results import write_results
from wordsight.files.tables.rows import build_item
from wordsight.records import Result, SeenImage, Trace


@pytest.fixture
def words_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def look_up(entries, *images):
        lines = (json.dumps({"image": name, "description": f"of {name}"}) for name in entries)
        (tmp_path / "words").mkdir(exist_ok=True)
        (tmp_path / "words/d.jsonl").write_text("\n".join(lines))
        descriptions = Descriptions(tmp_path / "words/d.jsonl")
        items = (build_item({"image": i}, "1", {"image": "image"}, tmp_path) for i in images)
        return [descriptions.apply(item).description for item in items]

    return look_up


def test_a_trailing_part_is_enough_and_no_file_is_needed(words_for):
    found = words_for(["a\\1.jpg", "b/1.jpg", "/old/c/2.jpg"], "x/a/1.jpg", "b/1.jpg", "c/2.jpg")
    assert found == ["of a\\1.jpg", "of b/1.jpg", "of /old/c/2.jpg"]


def test_only_whole_parts_fit(words_for):
    assert words_for(["1.jpg", "a/2.jpg"], "11.jpg", "b/2.jpg") == [None, None]


def test_ambiguity_is_refused(words_for):
    with pytest.raises(UsageError, match="fits both"):
        words_for(["1.jpg"], "a/1.jpg", "b/1.jpg")
    with pytest.raises(UsageError, match=r"both a/1\.jpg and b/1\.jpg"):
        words_for(["a/1.jpg", "b/1.jpg"], "1.jpg")


def test_the_words_of_another_existing_file_are_not_borrowed(words_for, tmp_path):
    (tmp_path / "words").mkdir()
    (tmp_path / "words/1.jpg").write_bytes(b"one")
    (tmp_path / "1.jpg").write_bytes(b"another")
    assert words_for(["1.jpg"], "1.jpg", "words/1.jpg") == [None, "of 1.jpg"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet", "jsonl"])
def test_words_keep_their_warnings_and_do_not_outlive_their_photo(tmp_path, suffix):
    (tmp_path / "photos").mkdir()
    (photo := tmp_path / "photos/1.jpg").write_bytes(b"one")
    saved, warnings = tmp_path / f"d.{suffix}", ("The image is blank.",)
    trace = Trace(images=(SeenImage(str(photo), content_hash(photo)),))
    words = {"description": "a cat", "warnings": warnings, "trace": trace}
    write_results([saved], [Result("1.jpg", "1.jpg", "ok", "describe", **words)])

    def as_words_and_as_input():
        return [*map(Descriptions(saved).apply, Source(photo.parent)), *Source(saved)]

    assert [(i.description, i.warnings) for i in as_words_and_as_input()] == [
        ("a cat", warnings)
    ] * 2
    photo.write_bytes(b"another")
    assert [(i.description, i.image) for i in as_words_and_as_input()] == [(None, photo)] * 2
