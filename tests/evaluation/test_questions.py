"""OK-VQA, VQAv2 and A-OKVQA, through the commands."""

import json
import shutil
import zlib

import pytest

SPORTS = [(1, "race", "racing"), (2, "ski", "skiing"), (3, "2", "2"), (4, "race", "racing")]


def scores(summary):
    return {name: figure["score"] for name, figure in summary["metrics"].items()}


@pytest.fixture
def okvqa(put_vqa):
    put_vqa("ok", SPORTS)


def answered(*pairs):
    return [{"question_id": number, "answer": answer} for number, answer in pairs]


def test_our_answers_are_shaped_and_a_submission_is_not(okvqa, cli, llm, put):
    llm.script = lambda request: {"Racing.": 0.9}
    ours = cli(
        "eval okvqa --data ok --method caption -o a.jsonl -o a.csv --submission s.json --json"
    )
    assert (ours.status, ours.json["n"], ours.json["score"]) == (0, 4, 50)
    assert scores(ours.json)["raw"] == scores(ours.json)["normalised"] == 50
    assert ours.json["settings"]["method"] == "caption"
    for name in ("a.jsonl", "a.csv"):
        again = cli(f"score okvqa --data ok --predictions {name} --json").json
        assert again["metrics"] == ours.json["metrics"]
    assert cli("score okvqa --data ok --predictions s.json --json").json["score"] == 50

    put("theirs.json", answered(*((n, "racing") for n in range(1, 5))))
    theirs = cli("score okvqa --data ok --predictions theirs.json --json").json
    assert (theirs["score"], scores(theirs)["raw"]) == (0, 50)


def test_missing_unknown_and_duplicate_predictions_are_reported(okvqa, cli, put):
    put("p.json", answered((1, "race"), (2, "ski"), (3, "2"), (77, "cat")))
    run = cli("score okvqa --data ok --predictions p.json --json")
    assert (run.status, run.json["n"], run.json["score"]) == (1, 4, 75)
    assert (run.json["missing"], run.json["unknown"]) == (1, 1)
    assert "no prediction for id 4" in run.err

    put("p.json", answered((1, "race"), (1, "ski")))
    run = cli("score okvqa --data ok --predictions p.json")
    assert (run.status, "duplicate predictions for id 1" in run.err) == (2, True)


@pytest.mark.parametrize(
    "content", ["", "[1]", '{"a": 1}', '[{"question_id": 1}]', b"\xff\x00\xd8"]
)
def test_an_unusable_predictions_file_is_named(okvqa, cli, put, content):
    put("p.json", content)
    run = cli("score okvqa --data ok --predictions p.json")
    assert (run.status, "p.json does not have the format" in run.err) == (2, True)


def test_a_missing_image_is_a_wrong_row_that_says_where(okvqa, cli, llm, tmp_path, rows_of):
    llm.script = lambda request: {"racing": 0.9}
    (tmp_path / "ok/val2014/COCO_val2014_000000000001.jpg").unlink()
    run = cli("eval okvqa --data ok --method caption -o a.jsonl --json")
    assert (run.status, run.json["errors"], run.json["n"], run.json["score"]) == (1, 1, 4, 25)
    assert "val2014/COCO_val2014_000000000001.jpg" in rows_of("a.jsonl")[0]["error"]


def test_with_no_images_only_blind_or_described_runs_start(okvqa, cli, llm, tmp_path, put):
    shutil.rmtree(tmp_path / "ok/val2014")
    run = cli("eval okvqa --data ok")
    assert (run.status, "ok/val2014/COCO_val2014_000000000001.jpg" in run.err) == (2, True)
    assert not llm.requests
    assert cli("eval okvqa --data ok --method blind").status == 0
    names = [f"COCO_val2014_{n:012d}.jpg" for n in range(1, 5)]
    put("words.jsonl", [{"image": name, "description": "a track"} for name in names])
    assert cli("eval okvqa --data ok --descriptions words.jsonl").status == 0
    assert "a track" in llm.requests[-1].prompt


def test_a_missing_file_is_named(okvqa, cli):
    run = cli("eval okvqa --data ok --shots 2")
    assert (run.status, "OpenEnded_mscoco_train2014_questions.json in ok" in run.err) == (2, True)


def test_no_reference_and_no_evaluated_image_reaches_a_prompt(okvqa, put_vqa, cli, llm, rows_of):
    put_vqa("ok", [(4, "leak", "leak"), (9, "surf", "surfing")], "train2014")
    cli("eval okvqa --data ok --method blind --shots 2 --limit 2 -o a.jsonl")
    prompts = " ".join(request.prompt for request in llm.requests)
    assert "surfing" in prompts
    assert not any(word in prompts for word in ("leak", "rac", "ski"))
    assert [row["right_answer"] for row in rows_of("a.jsonl")] == ["racing", "skiing"]


def test_a_repeated_run_keeps_its_grades(okvqa, cli, llm, rows_of):
    llm.script = lambda request: {"racing": 0.9}
    line = "eval okvqa --data ok --method blind -o a.jsonl --json"
    first, rows = cli(line).json, rows_of("a.jsonl")
    assert (cli(line).json, rows_of("a.jsonl")) == (first, rows)
    assert [row["correct"] for row in rows] == [True, False, False, True]
    assert cli(line.replace("blind", "caption")).status == 2
    assert rows_of("a.jsonl") == rows


def test_halves_follow_the_image_id(put_vqa, cli, rows_of):
    put_vqa("v", [(image, "2", None) for image in range(12)], prefix="v2_")
    for parity, half in enumerate(["fit", "report"]):
        cli(f"eval vqav2 --data v --method blind --half {half} -o {half}.jsonl")
        images = [int(row["image"][-16:-4]) for row in rows_of(f"{half}.jsonl")]
        assert images == [n for n in range(12) if zlib.crc32(str(n).encode()) % 2 == parity]


def test_vqav2_by_answer_type_and_its_test_submission(put_vqa, cli, llm, tmp_path):
    llm.script = lambda request: {"Two.": 0.9}
    put_vqa("v", [(1, "2", None), (1, "red", None)], prefix="v2_")
    put_vqa("v", [(5, "", None)], "test2015", prefix="v2_")
    found = scores(cli("eval vqav2 --data v --method blind --json").json)
    assert (found["official"], found["type:number"], found["type:other"]) == (50, 100, 0)
    summary = cli("eval vqav2 --data v --split test --method caption --json").json
    assert summary["score"] is None
    assert json.loads((tmp_path / summary["submission"]).read_text()) == answered((1, "2"))


@pytest.fixture
def aokvqa(put):
    def row(name, image, written, difficult=False):
        asked = {"question_id": name, "image_id": image, "question": f"How many {name}?"}
        asked |= {"choices": ["nine", "two"], "difficult_direct_answer": difficult}
        return asked | ({"correct_choice_idx": 1, "direct_answers": written} if written else {})

    val = [row("a", 1, ["two"] * 2 + ["Two"] * 8), row("b", 2, ["two"] * 10, difficult=True)]
    put("a/aokvqa_v1p0_val.json", val)
    put("words.jsonl", [{"image": f"{n:012d}.jpg", "description": f"view {n}"} for n in (1, 2, 3)])
    put("a/aokvqa_v1p0_train.json", [row("t", 3, ["five"] * 10)])
    put("a/aokvqa_v1p0_test.json", [row("x", 4, None)])


def test_aokvqa_scores_both_parts_and_hides_options_from_the_open_one(aokvqa, cli, llm, rows_of):
    llm.script = lambda request: {"2": 0.6, "two": 0.3}
    summary = cli(
        "eval aokvqa --data a --descriptions words.jsonl --shots 1 -o a.jsonl --json"
    ).json
    assert (summary["n"], summary["score"]) == (1, 66.67)
    assert summary["metrics"]["multiple_choice"]["n"] == 2
    assert scores(summary)["multiple_choice"] == 100
    rows = rows_of("a.jsonl")
    assert [row["id"] for row in rows] == ["a", "a:choice", "b", "b:choice"]
    assert ["nine" in json.dumps(row["trace"]) for row in rows] == [False, True, False, True]
    assert [row["trace"]["examples"][0]["answer"] for row in rows[:2]] == ["five", "two"]


def test_aokvqa_submissions(aokvqa, cli, llm, put, tmp_path):
    llm.script = lambda request: {"2": 0.6, "nine": 0.3}
    cli("eval aokvqa --data a --method blind --split test")
    written = json.loads((tmp_path / "aokvqa-test-submission.json").read_text())
    assert written == {"x": {"direct_answer": "two", "multiple_choice": "nine"}}

    put("p.json", {"a": {"direct_answer": "Two", "multiple_choice": "two"}})
    summary = cli("score aokvqa --data a --predictions p.json --json").json
    assert (summary["score"], scores(summary)["multiple_choice"], summary["missing"]) == (
        100,
        50,
        1,
    )
    put("p.json", '{"a": {"direct_answer": "x"}, "a": {"direct_answer": "two"}}')
    assert "duplicate" in cli("score aokvqa --data a --predictions p.json").err
