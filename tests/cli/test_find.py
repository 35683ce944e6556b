import csv
import json
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor
from scripted import ColourMatcher

from wordsight import UsageError, Wordsight, api, to_pandas
from wordsight.cli.main import run
from wordsight.files.images import identity
from wordsight.files.inputs import Source
from wordsight.jobs import search

COLOURS = ("blue", "darkred", "green", "red")
BY_REDNESS = ["red.png", "darkred.png", "green.png", "blue.png"]


def save(path, colour):
    noise = np.random.default_rng(0).integers(0, 40, (16, 16, 1))
    pixels = np.array(ImageColor.getrgb(colour)) * 0.8 + noise
    Image.fromarray(pixels.astype(np.uint8)).save(path, "PNG")


@pytest.fixture
def matcher(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for colour in COLOURS:
        save(f"photos/{colour}.png", colour)
    matcher = ColourMatcher()
    monkeypatch.setattr(api, "Wordsight", lambda **given: Wordsight(**given, matcher=matcher))
    return matcher


@pytest.fixture
def find(matcher, capsys):
    def command(*arguments):
        return run(["find", *arguments]), *capsys.readouterr()

    return command


def rows(out):
    return [json.loads(line) for line in out.splitlines()]


def names(results):
    return [result.image for result in results]


def test_rows_come_best_first_with_their_scores(find):
    status, out, err = find("photos", "something red", "--json")
    assert status == 0
    assert [row["image"] for row in rows(out)] == BY_REDNESS
    scores = [row["score"] for row in rows(out)]
    assert scores == sorted(scores, reverse=True)
    assert "4 inputs = 4 searched + 0 errors + 0 skipped." in err


def test_an_image_finds_itself_first(find):
    _, out, _ = find("photos", "photos/green.png", "--top", "1")
    assert out == " 1.000  green.png\n"


def test_the_best_are_found_across_batches(matcher, monkeypatch):
    monkeypatch.setattr(search, "_ROWS_AT_ONCE", 3)
    assert names(Wordsight(matcher=matcher).find("photos", "red", top=2)) == BY_REDNESS[:2]


def test_a_file_with_the_name_of_a_word_does_not_replace_it(find):
    save("red", "blue")
    assert find("photos", "red", "--top", "1")[1].endswith(" red.png\n")
    assert find("photos", "./red", "--top", "1")[1].endswith(" blue.png\n")


@pytest.mark.parametrize(
    ("query", "fault"),
    [("gone.jpg", "cannot read"), (" ", "is empty"), ("red " * 100, "one short sentence")],
)
def test_an_unusable_query_is_refused(find, matcher, query, fault):
    status, _, err = find("photos", query)
    assert (status, matcher.images) == (2, 0)
    assert fault in err


def test_unreadable_images_are_named_even_beside_the_best(find):
    Path("photos/bad.jpg").write_text("no image")
    Path("photos/cut.png").write_bytes(Path("photos/red.png").read_bytes()[:60])
    status, out, err = find("photos", "red", "--top", "1", "--json")
    assert (status, len(rows(out))) == (1, 1)
    assert "bad.jpg" in err and "cut.png" in err and "4 searched + 2 errors" in err
    last = rows(find("photos", "red", "--json")[1])[-1]
    assert (last["image"], last["status"], last["score"]) == ("cut.png", "error", None)


def test_columns_pass_through_and_a_pair_counts_by_its_better_image(find):
    Path("t.csv").write_text(
        "image,image2,score,description,choices\n"
        "photos/green.png,,7,moss,a\nphotos/blue.png,photos/red.png,8,sky,b\n,,9,none,c\n"
    )
    outputs = [word for kind in ("csv", "xlsx", "parquet", "jsonl") for word in ("-o", f"o.{kind}")]
    find("t.csv", "red", *outputs)
    with Path("o.csv").open(encoding="utf-8-sig") as file:
        saved = [(r["input_score"], r["choices"], r["error"]) for r in csv.DictReader(file)]
    assert saved == [("8", "b", ""), ("7", "a", ""), ("9", "c", "the row has no image")]
    for output in outputs[1::2]:  # and as the input of another command, they keep their images
        best = next(iter(Source(Path(output))))
        assert (best.image.name, best.description) == ("blue.png", None)


def test_a_file_is_replaced_only_on_request(find):
    Path("o.csv").write_text("mine")
    assert find("photos", "red", "-o", "o.csv")[0] == 2
    assert Path("o.csv").read_text() == "mine"
    assert find("photos", "red", "-o", "o.csv", "--overwrite")[0] == 0


def test_a_second_search_reads_only_the_files_that_changed(matcher, monkeypatch):
    Image.new("RGB", (16, 16), "white").save("photos/white.png")
    monkeypatch.setattr(identity, "_COARSEST_FILE_CLOCK_NS", 0)
    sight = Wordsight(matcher=matcher)
    sight.find("photos", "red")
    time.sleep(0.05)  # past a tick of the file's clock
    save("photos/green.png", "navy")
    opened, real = [], Path.open
    monkeypatch.setattr(Path, "open", lambda p, *a, **k: opened.append(p.name) or real(p, *a, **k))
    found = sight.find("photos", "navy")
    assert set(opened) == {"green.png"}
    assert found[0].image == "green.png"
    assert {r.image: r.warnings for r in found if r.needs_review} == {
        "white.png": ("The image is blank.",)
    }


def test_a_frame_is_searched_by_an_image_in_memory(matcher):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"image": ["photos/blue.png", "photos/red.png"]}, index=["b", "r"])
    sight = Wordsight(matcher=matcher)
    table = to_pandas(sight.find(frame, Image.open("photos/darkred.png")))
    assert list(table.index) == ["r", "b"]
    assert table["score"].is_monotonic_decreasing
    with pytest.raises(UsageError, match="top"):
        sight.find(frame, "red", top=0)


def test_a_search_is_not_taken_for_answers(find):
    find("photos", "red", "-o", "o.jsonl")
    with pytest.raises(UsageError, match="rows of a search"):
        Wordsight.summarise("o.jsonl")
