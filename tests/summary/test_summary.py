import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from wordsight import UsageError, Wordsight
from wordsight.cli.main import run
from wordsight.files.results import write_results
from wordsight.records import Candidate, Observation, Result, Trace
from wordsight.render.html import draw
from wordsight.runs.variables import as_tags, gathered

LABELS = ("positive", "negative", "neutral")


def result(number, answer, confidence=0.9, choices=LABELS, question="", **columns):
    others = [Candidate(c, (1 - confidence) / (len(choices) - 1)) for c in choices if c != answer]
    return Result(
        id=str(number),
        image=None,
        status="ok",
        question=question,
        answer=answer,
        confidence=confidence,
        candidates=(Candidate(answer, confidence), *others),
        needs_review=confidence < 0.55,
        trace=Trace(choices=choices, observations=(Observation("description", f"post {number}"),)),
        columns=columns,
    )


@pytest.fixture
def study():
    """1,000 posts and their true labels. The model calls half of the others positive."""
    random = np.random.default_rng(0)
    truths = random.choice(LABELS, 1000, p=[0.5, 0.35, 0.15]).tolist()
    answers = [truth if random.random() < 0.5 else "positive" for truth in truths]
    return [result(n, a, random.uniform(0.5, 1)) for n, a in enumerate(answers)], truths


def coded(study, places, blank="", column="label"):
    rows, truths = study
    return [
        replace(row, columns={column: truths[n] if n in places else blank})
        for n, row in enumerate(rows)
    ]


def only(rows, **options):
    (summary,) = Wordsight.summarise(rows, **options)
    return summary


def test_without_codes_the_shares_are_the_models_and_say_so(study):
    summary = only(study[0])
    count = sum(row.answer == "positive" for row in study[0])
    assert (summary.shares[0].count, summary.shares[0].share) == (count, count / 1000)
    assert (summary.corrected, summary.agreement) == (False, {})
    assert "the model's" in summary.basis


@pytest.mark.parametrize(("column", "blank"), [("label", ""), (" Answer", None), ("label", "NA")])
def test_a_random_sample_removes_the_models_bias(study, column, blank):
    rows, truths = study
    summary = only(coded(study, range(0, 1000, 5), blank, column))
    assert (summary.corrected, summary.coded) == (True, 200)
    assert sum(each.share for each in summary.shares) == pytest.approx(1)
    for each in summary.shares:
        low, high = each.interval
        assert low < truths.count(each.label) / 1000 < high
        assert not low < each.count / 1000 < high
    kappa = cohen_kappa_score(truths[::5], [row.answer for row in rows[::5]])
    assert summary.agreement["cohen_kappa"].score == pytest.approx(kappa, abs=1e-4)


def test_codes_that_were_picked_do_not_correct(study):
    rows, _ = study
    by_doubt = sorted(range(1000), key=lambda n: rows[n].confidence)
    by_answer = [[n for n in range(1000) if rows[n].answer == a][:20] for a in LABELS]
    picks = {
        "the least confident": by_doubt[:12],
        "the most confident": by_doubt[-30:],
        "a random sample and the doubtful": [*range(100), *by_doubt[:60]],
        "20 of each answer": [n for group in by_answer for n in group],
    }
    for name, places in picks.items():
        summary = only(coded(study, set(places)))
        assert (name, summary.corrected) == (name, False)
        assert "no random sample" in summary.notes[0]


def test_a_few_codes_give_agreement_alone_and_all_give_their_own_shares(study):
    few = only(coded(study, range(5)))
    assert (few.corrected, few.agreement["accuracy"].n) == (False, 5)
    first = only(coded(study, range(1000))).shares[0]
    share = study[1].count("positive") / 1000
    assert (first.share, *first.interval_in_file) == pytest.approx([share] * 3)
    assert first.interval[1] - first.interval[0] > 0.05


def test_failed_rows_and_a_label_that_no_code_has_are_named(study):
    rows = coded(study, {n for n in range(40) if study[1][n] != "neutral"})
    failed = replace(rows[0], id="x", status="error", answer=None, candidates=(), error="unread")
    summary = only([failed, *rows])
    neutral = summary.shares[2]
    assert (summary.rows, neutral.share, neutral.interval[1] > 0.09) == (1000, 0, True)
    assert "failed (1)" in summary.notes[0]
    assert "'neutral'" in summary.notes[1]


def test_other_labels_in_the_column(study):
    rows = coded(study, range(100))
    rows[0] = replace(rows[0], columns={"label": "sarcastic"})
    rows[1] = replace(rows[1], columns={"label": " NEUTRAL"})
    assert [each.label for each in only(rows).shares] == [*LABELS, "sarcastic"]
    unrelated = only([replace(row, columns={"label": "batch 7"}) for row in rows])
    assert (unrelated.corrected, "not used" in unrelated.notes[0]) == (False, True)


def test_open_answers_agree_however_they_are_written():
    pairs = [("69.20", 69.2), ("10.00", 10), ("2", "Two"), ("cat", "a Cat."), ("-5", 5)]
    rows = [result(n, a, choices=(), label=code) for n, (a, code) in enumerate(pairs)]
    assert only(rows).agreement["accuracy"].score == 80


def test_an_earlier_runs_answers_are_no_codes(study):
    earlier = {"answer": "neutral", "status": "ok", "error": None, "version": 1}
    assert only([replace(row, columns=earlier) for row in study[0]]).coded == 0


def test_one_column_is_not_taken_to_answer_two_questions():
    rows = [
        result(n, "yes", choices=("yes", "no"), question=question, label="no")
        for n in range(12)
        for question in ("A cat?", "A dog?")
    ]
    assert [each.corrected for each in Wordsight.summarise(rows)] == [False, False]
    named = Wordsight.summarise(rows, codes="A dog?=label")
    assert [(each.name, each.corrected) for each in named] == [("A cat?", False), ("A dog?", True)]
    with pytest.raises(UsageError, match="no column 'mine'"):
        Wordsight.summarise(rows, codes="mine")


def test_each_of_several_labels_is_a_variable():
    def row(number, label):
        parts = {
            name: result(number, "yes", choices=("yes", "no"), question=name, label=label)
            for name in ("cat", "dog")
        }
        return as_tags(gathered(parts), "")

    rows = [row(n, label) for n, label in enumerate(["cat|dog", "Cat", "cat", "none"] * 5)]
    found = {each.name: each.shares[0].share for each in Wordsight.summarise(rows)}
    assert found == {"cat": 0.75, "dog": 0.25}


def test_the_command_prints_lines_and_bars(study, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_results([tmp_path / "r.jsonl"], coded(study, range(100)))
    assert run(["summary", "r.jsonl", "--json"]) == 0
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(line["label"], line["corrected"]) for line in lines] == [(x, True) for x in LABELS]
    assert all(line["interval"][0] < line["share"] < line["interval"][1] for line in lines)
    assert (lines[0]["variable"], sum(line["count"] for line in lines)) == ("answer", 1000)
    assert run(["summary", "r.jsonl"]) == 0
    printed = capsys.readouterr().out
    assert f"{lines[0]['share']:.1%}" in printed
    assert all(part in printed for part in ("█", "kappa"))


def test_a_label_stays_text_on_the_page():
    rows = [result(1, "<script>", choices=("<script>", "b"), question="<i>")]
    page = draw("summary.html", summaries=Wordsight.summarise(rows))
    assert ("&lt;script&gt;" in page, "<script>" in page, "<i>" in page) == (True, False, False)
