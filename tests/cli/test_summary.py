from pathlib import Path

import pytest

from wordsight.review.saving import draw_audit, save_answers
from wordsight.review.state import Review

SCRIPT = {"cat": 0.8, "dog": 0.2}


@pytest.fixture
def review(cli):
    """Of 60 posts that the model calls cat."""
    posts = "".join(f"photos/red.png,post {number}\n" for number in range(60))
    Path("t.csv").write_text(f"image,text\n{posts}")
    cli("classify", "t.csv", "--labels", "cat,dog", "-o", "o.jsonl", script=SCRIPT)
    return Review.open(Path("o.jsonl"), Path("corrections.csv"))


def dogs(cli, *arguments):
    line = cli("summary", *arguments, "--json").rows[1]
    return line["count"], line["share"], line["corrected"]


def test_reviewed_rows_are_counted_but_are_no_sample(cli, review):
    save_answers(review, dict.fromkeys(review.entries.all[:15], "dog"))
    assert dogs(cli, "o.jsonl") == (15, 0.25, False)
    assert dogs(cli, "o.jsonl", "--no-corrections") == (0, 0, False)


def test_the_audit_alone_corrects_the_shares(cli, review):
    draw_audit(review, "", 20)
    audit = [entry for entry in review.entries.all if entry.number in review.audit("").places]
    others = [entry for entry in review.entries.all if entry not in audit]
    answers = dict(zip(audit, ["cat", "dog"] * 10, strict=True))
    save_answers(review, answers | dict.fromkeys(others[:30], "dog"))
    assert dogs(cli, "o.jsonl", "--corrections", "corrections.csv") == (40, 0.5, True)
    cli("export", "o.jsonl", "-o", "checked.jsonl")
    assert dogs(cli, "checked.jsonl") == (40, 40 / 60, False)


def test_a_codebook_names_the_column_of_codes(cli):
    Path("t.csv").write_text("image,mine\nphotos/red.png,dog\nphotos/blue.png,dog\n")
    entry = '[variables.{}]\nquestion = "{}?"\nlabels = ["cat", "dog"]\n'
    book = entry.format("pet", "Which") + 'column = "Mine"\n' + entry.format("toy", "What")
    Path("book.toml").write_text(book)
    cli("classify", "t.csv", "--codebook", "book.toml", "-o", "o.jsonl", script=SCRIPT)
    lines = cli("summary", "o.jsonl", "--json").rows
    assert [(each["variable"], each["share"], each["corrected"]) for each in lines[1::2]] == [
        ("pet", 1, True),
        ("toy", 0, False),
    ]
