"""Codebooks, --multi, and the guards on an output that holds another question's results."""

import json
from pathlib import Path

import pytest

from wordsight.files.results import read_results
from wordsight.files.tables.reading import open_table

CODEBOOK = """
[[variables]]
name = "pet"
question = "Which pet?"
labels = { cat = "it purrs", dog = "it barks" }
column = "Pet"

[[variables]]
name = "action"
question = "What is it doing?"
"""
TABLE = "description,pet,action_answer\none,Dog,mine\ntwo,,\nthree,cat,\n"
CODE = ("classify", "t.csv", "--codebook", "book.toml", "--select=random", "--calibrate=0")
FILES = ["o.jsonl", "o.csv", "o.xlsx", "o.parquet"]
OUTPUTS = [f"--output={name}" for name in FILES]


def script(request):
    if "yes" in request.prompt:
        odds = 0.1 if "eel" in request.prompt else 0.9
        return {"yes": odds, "no": 1 - odds}
    return {"cat": 0.8, "dog": 0.2} if "Which pet?" in request.prompt else {"sleeping": 0.5}


@pytest.fixture
def book(cli):
    Path("book.toml").write_text(CODEBOOK)
    Path("t.csv").write_text(TABLE)


def test_a_codebook_gives_one_row_an_image_in_every_format(cli, book):
    done = cli(*CODE, *OUTPUTS, "--json", script=script)
    assert (done.status, len(done.rows)) == (0, 3)
    for name in FILES:
        first = next(iter(open_table(Path(name), ["id"]).rows()))
        assert (first["pet_answer"], first["action_answer"]) == ("cat", "sleeping")
        assert (first["pet"], first["input_action_answer"]) == ("Dog", "mine")
        assert float(first["pet_confidence"]) == pytest.approx(2 / 3)
    assert next(read_results(Path("o.jsonl"))).columns["action_answer"] == "mine"

    again = cli(*CODE, *OUTPUTS, "--json", script=script)
    assert (again.rows, again.llm.requests) == (done.rows, [])
    assert cli("report", "o.jsonl", "-o", "o.html").status == 0
    assert all(q in Path("o.html").read_text() for q in ("Which pet?", "What is it doing?"))
    assert "  pet: cat (67%)" in cli(*CODE, script=script).out


def test_a_variable_learns_from_the_other_rows_codes(cli, book):
    rows = cli(*CODE, "--limit=2", "--json", script=script).rows
    traces = [row["trace"]["variables"]["pet"]["trace"] for row in rows]
    assert [sorted(e["id"] for e in trace["examples"]) for trace in traces] == [["3"], ["1", "3"]]
    assert '"dog" means: it barks' in traces[0]["calls"][0]["prompt"]
    assert not rows[0]["trace"]["variables"]["action"]["trace"]["examples"]


def test_one_failed_variable_fails_the_row_and_keeps_the_rest(cli, book):
    row = cli(*CODE, "--decode=generate", "--json", script={"sleeping": 0.5}).rows[0]
    assert (row["status"], row["pet_answer"], row["action_answer"]) == ("error", None, "sleeping")
    assert row["error"].startswith("pet: ")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"action"', '"PET"', "two variables named"),
        ('question = "Which', 'qestion = "Which', "variable pet, question"),
        ('"Pet"', '"animal"', "no column 'animal'"),
        ('"Pet"', '"description"', "cannot hold the codes"),
        ("dog =", "eel =", "row 1 has 'Dog' for pet"),
        (', dog = "it barks"', "", "from 2 to"),
        ("[[variables]]", "[[variables]", "cannot read"),
    ],
)
def test_unusable_codebooks(cli, book, old, new, cause):
    Path("book.toml").write_text(CODEBOOK.replace(old, new))
    done = cli(*CODE)
    assert (done.status, cause in done.err, done.llm.requests) == (2, True, [])


def test_multi_judges_each_label_on_its_own(cli):
    command = ("classify", "photos", "--labels", "cat,eel,dog", "--multi", *OUTPUTS, "--json")
    pets = {"cat": "blue", "dog": "blue"}
    row = cli(*command, script=script, colours=pets).rows[0]
    assert (row["answer"], row["eel_answer"]) == ("cat|dog", "no")
    assert [each["confidence"] > 0.5 for each in row["candidates"]] == [True, True, False]
    assert cli(*command, script=script, colours=pets).llm.requests == []
    assert cli("report", "o.jsonl", "-o", "o.html").status == 0


def test_multi_learns_from_lists_of_labels(cli):
    command = ("classify", "photos/red.png", "--labels=cat,dog", "--multi", "--examples=e.csv")
    Path("e.csv").write_text('description,label\nx,Cat|dog\ny,none\nz,"cat, dog"\n')
    row = cli(*command, "--select=random", "--effort=high", "--json", script=script).rows[0]
    used = row["trace"]["variables"]["dog"]["trace"]["examples"]
    assert sorted(each["answer"] for each in used) == ["no", "yes", "yes"]
    Path("e.csv").write_text("description,label\nx,cta\n")
    assert "'cta', which is none" in cli(*command).err


def test_examples_with_none_of_the_labels_are_refused(cli):
    Path("e.csv").write_text("description,label\nx,1\n")
    done = cli("classify", "photos", "--labels=cat,dog", "--examples=e.csv")
    assert (done.status, "none of the labels" in done.err) == (2, True)


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("ask photos What?", "ask photos Why?", "other questions"),
        ("ask photos What? Why?", "ask photos Why?", "other questions"),
        ("classify photos --labels a,b", "classify photos --labels a,b,c", "other labels"),
        ("classify photos --labels a,b", "classify photos --labels a,b --multi", "other labels"),
        ("classify photos --labels a,b", "classify photos --labels a,b --question Q", "questions"),
        ("ask q.csv", "ask q.csv --column question=other", "other rows or questions"),
        ("ask photos What?", "ask photos What? --limit 2", "--limit would leave 2"),
    ],
)
def test_finished_results_are_not_swapped_for_others(cli, first, second, cause):
    Path("q.csv").write_text("image,question,other\nphotos/red.png,What?,Why?\n")
    cli(*first.split(), "-o", "o.jsonl")
    before = Path("o.jsonl").read_bytes()
    done = cli(*second.split(), "-o", "o.jsonl")
    assert (done.status, cause in done.err, Path("o.jsonl").read_bytes()) == (2, True, before)
    assert cli(*second.split(), "-o", "o.jsonl", "--overwrite").status == 0


def test_a_run_may_grow(cli):
    for more in ("What? --limit 1", "What? --limit 2", "What?", "What? Why?"):
        assert cli("ask", "photos", *more.split(), "-o", "o.jsonl").status == 0
    assert len([json.loads(line) for line in Path("o.jsonl").read_text().splitlines()]) == 6
