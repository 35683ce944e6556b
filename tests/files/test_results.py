import csv
import datetime
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wordsight.errors import UsageError
from wordsight.files.results import from_row, read_results, to_row, write_results
from wordsight.files.tables.reading import open_table
from wordsight.records import Call, Candidate, Observation, Reply, Result, SeenImage, Trace

SUFFIXES = (".jsonl", ".csv", ".xlsx", ".parquet")
RESULT = Result(
    id="007",
    image="a.jpg",
    status="ok",
    question="What?",
    answer="cat",
    confidence=0.5,
    candidates=(Candidate("cat", 0.5), Candidate("dog", None)),
    trace=Trace(
        models={"llm": "m"},
        images=(SeenImage("/a.jpg", "ab"),),
        observations=(Observation("caption", "a cat"),),
        calls=(Call("m", "prompt", (Reply("cat", -0.1),)),),
    ),
    columns={"answer": "dog", "Status": "draft", "note": 1},
)
TRICKY = ["=1+1", "'=x", "-5", "+1", "@a", "007", "NA", " a ", '"', ";", ",", "\r", "\n", "\u2028"]
TRICKY += ["<r>x</r>", "_x000A_", "{=A1}", "\\", "\t"]
TEXT = st.lists(st.sampled_from(TRICKY) | st.text(max_size=5), max_size=3).map("".join)


def test_a_row_holds_the_whole_result():
    row = to_row(RESULT)
    assert (row["answer"], row["input_answer"], row["input_Status"]) == ("cat", "dog", "draft")
    assert row["version"] == 2
    assert from_row(row) == RESULT
    described = Result("1", None, "ok", "describe", description="a cat", columns={"answer": "x"})
    assert from_row(to_row(described)) == described


def test_no_column_is_lost_to_a_clash():
    row = to_row(replace(RESULT, columns={"answer": "a", "input_answer": "b"}))
    assert (row["input_input_answer"], row["input_answer"]) == ("a", "b")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=4))
@example([(text, text) for text in TRICKY])
def test_any_text_survives_every_format(tmp_path_factory, texts):
    paths = [tmp_path_factory.getbasetemp() / f"round{suffix}" for suffix in SUFFIXES]
    results = [replace(RESULT, answer=answer, columns={"note": note}) for answer, note in texts]
    write_results(paths, results)
    for path in paths:
        rows = open_table(path, ["id", "image"]).rows()
        assert [(row["answer"], row["note"]) for row in rows] == texts, path.suffix
    assert list(read_results(paths[0])) == results


def test_spreadsheets_get_no_formulas(tmp_path):
    notes = ["=1+1", "+1", "-1+1", "@SUM(A1)", "-5"]
    paths = [tmp_path / "o.csv", tmp_path / "o.xlsx"]
    write_results(paths, [replace(RESULT, columns={"note": note}) for note in notes])
    assert paths[0].read_bytes().startswith(b"\xef\xbb\xbf")
    rows = csv.DictReader(paths[0].read_text("utf-8-sig").splitlines())
    assert [row["note"] for row in rows] == ["'=1+1", "'+1", "'-1+1", "'@SUM(A1)", "-5"]
    assert b"<f>" not in zipfile.ZipFile(paths[1]).read("xl/worksheets/sheet1.xml")


def test_columns_of_any_type_are_written(tmp_path):
    cells = [datetime.date(2020, 1, 2), np.float32(0.5), float("nan"), 2**70, {"a": [1]}, "\udce9"]
    paths = [tmp_path / f"o{suffix}" for suffix in SUFFIXES]
    write_results(paths, [replace(RESULT, columns={"x": cell, "n": 1}) for cell in cells])
    rows = list(open_table(paths[-1], []).rows())
    expected = ["2020-01-02", "0.5", None, str(2**70), '{"a": [1]}', "\\udce9"]
    assert [row["x"] for row in rows] == expected
    assert (rows[0]["n"], rows[0]["candidates"][1]) == (1, {"text": "dog", "confidence": None})


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "r.jsonl").write_text('{"version": 3}\n')
    with pytest.raises(UsageError, match="line 1: results of format version 3"):
        list(read_results(tmp_path / "r.jsonl"))
