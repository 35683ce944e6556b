from datetime import date

import pandas as pd
import polars as pl
import pytest
from PIL import Image

from wordsight import UsageError, to_pandas

LABELS = ["cat", "dog"]


@pytest.fixture
def frame():
    columns = {
        "id": [10, 20, 30],
        "image": ["photos/red.png", "photos/blue.png", "photos/green.png"],
        "text": pd.array(["hello", None, "bye"], "string"),
        "seen": pd.to_datetime(["2020-01-02", None, "2020-03-04"], utc=True),
        "likes": pd.array([1, None, 2**60 + 1], "Int64"),
        "answer": pd.Categorical(["x", "y", "x"]),
    }
    return pd.DataFrame(columns, index=pd.Index(["b", "a", "a"], name="post"))


@pytest.mark.parametrize("output", [None, "o.csv"])
def test_a_frame_keeps_its_index_and_types(make_sight, frame, output):
    results = list(make_sight().classify_all(frame, LABELS, output=output))
    assert [result.trace.text for result in results] == ["hello", "", "bye"]
    table = to_pandas(results)
    assert list(table["answer"]) == ["cat"] * 3
    assert (table["confidence"].dtype, table["needs_review"].dtype) == (float, bool)
    kept = table.drop(columns="answer").rename(columns={"input_answer": "answer"})
    pd.testing.assert_frame_equal(kept[frame.columns], frame)
    assert list(to_pandas(results[::-1][:2])["id"]) == [30, 20]


def test_each_question_repeats_the_rows_index(make_sight, frame):
    table = to_pandas(make_sight().run(frame[:2], ["What?", "Why?"]))
    assert list(zip(table.index, table["question"], strict=True)) == [
        (post, question) for post in "ba" for question in ("What?", "Why?")
    ]


@pytest.mark.parametrize("lazy", [False, True])
def test_a_polars_frame(make_sight, lazy):
    frame = pl.DataFrame({"file": ["red.png", "blue.png"], "day": [date(2020, 1, 2), None]})
    options = {"columns": {"image": "file"}, "image_root": "photos"}
    table = to_pandas(make_sight().classify_all(frame.lazy() if lazy else frame, LABELS, **options))
    assert (list(table["status"]), list(table.index)) == (["ok", "ok"], [0, 1])
    assert table["day"].dtype.kind == "M"


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_as_examples_and_as_data(make_sight, library):
    known = library.DataFrame({"description": list("abcde"), "label": [*LABELS, *LABELS, None]})
    result = make_sight(examples=known, shots=9).classify("photos/red.png")
    assert (result.trace.choices, len(result.trace.examples)) == (tuple(LABELS), 4)
    assert make_sight().evaluate("table", known, folds=2)["score"] == 50


def test_images_in_a_frame(make_sight):
    images = pd.Series([Image.new("RGB", (8, 8), "red"), "photos/blue.png"], dtype=object)
    table = to_pandas(make_sight().describe_all(pd.DataFrame({"image": images})))
    assert list(table["status"]) == ["ok", "ok"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["photo", 7], "no image or description column; it has photo, 7"),
        (["image", "description"], "both image and description"),
        (["image", "image"], "two columns named 'image'"),
    ],
)
def test_unusable_frames(make_sight, names, cause):
    with pytest.raises(UsageError, match=cause):
        make_sight().classify_all(pd.DataFrame([["a", "b"]], columns=names), LABELS)


def test_results_of_a_folder_and_of_nothing(make_sight):
    assert list(to_pandas(make_sight().classify_all("photos", LABELS)).index) == [0, 1, 2]
    assert to_pandas([]).empty
