import csv
from pathlib import Path

import pytest

from wordsight.review.saving import save_answers
from wordsight.review.state import Review


def review(number, answer):
    opened = Review.open(Path("o.jsonl"), Path("corrections.csv"))
    save_answers(opened, {opened.entries.all[number]: answer})


def exported(cli, *columns):
    assert cli("export", "o.jsonl", "-o", "checked.csv", "--overwrite").status == 0
    with Path("checked.csv").open(encoding="utf-8-sig") as file:
        return [tuple(row[name] for name in columns) for row in csv.DictReader(file)]


def test_a_correction_changes_its_own_question_alone(cli):
    Path("t.csv").write_text("image,reviewed\nphotos/red.png,by me\n")
    cli("ask", "t.csv", "What?", "Who?", "-o", "o.jsonl")
    review(1, "=nobody")
    assert exported(cli, "answer", "reviewed", "input_reviewed") == [
        ("cat", "no", "by me"),
        ("'=nobody", "yes", "by me"),
    ]
    assert [bool(sure) for (sure,) in exported(cli, "confidence")] == [True, False]


def test_a_row_of_several_labels_is_summed_up_again(cli):
    labels = ("--labels", "warm,cold", "--multi", "--question", "Is it {label}?")
    cli("classify", "photos", *labels, "-o", "o.jsonl", script={"yes": 0.9, "no": 0.1})
    review(0, "no")
    assert exported(cli, "id", "answer", "warm_answer", "reviewed")[:2] == [
        ("blue.png", "cold", "no", "partly"),
        ("green.png", "warm|cold", "yes", "no"),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("o.jsonl -o corrections.csv --overwrite", "never replaced"),
        ("o.jsonl -o other.jsonl", "exists"),
        ("o.jsonl -o new.csv --corrections gone.csv", "there is no file gone.csv"),
        (
            "other.jsonl -o new.csv --corrections corrections.csv",
            "no answer in corrections.csv is about",
        ),
    ],
)
def test_refusals_leave_every_file_as_it_was(cli, arguments, message):
    cli("ask", "photos", "What?", "-o", "o.jsonl")
    cli("ask", "photos", "Who?", "-o", "other.jsonl")
    review(0, "sky")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    done = cli("export", *arguments.split())
    assert (done.status, message in done.err) == (2, True)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before
