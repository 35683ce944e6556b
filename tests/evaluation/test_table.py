import shutil

import pytest


@pytest.fixture
def pets(put, tmp_path, llm):
    """Rows 1, 7 and 8 show one image, and row 9 has no label."""
    for n in range(1, 7):
        put(f"{n}.png")
    shutil.copy(tmp_path / "1.png", tmp_path / "copy.png")
    images = [*(f"{n}.png" for n in range(1, 7)), "1.png", "copy.png", "2.png"]
    labels = ["Cat", "cat", "cat", "dog", "dog", "dog", "cat", "cat", ""]
    lines = [
        f"{i},note {n},{y},mine\n" for n, (i, y) in enumerate(zip(images, labels, strict=True))
    ]
    put("pets.csv", "image,text,label,correct\n" + "".join(lines))
    llm.script = lambda request: {"cat": 0.8, "dog": 0.2}


def test_examples_come_from_other_folds_and_an_image_stays_in_one(pets, cli, rows_of):
    run = cli("eval table --data pets.csv --labels cat,dog --folds 3 --shots 9 -o a.jsonl --json")
    rows = rows_of("a.jsonl")
    fold = {row["id"]: row["grading"]["fold"] for row in rows}
    assert list(fold) == list("12345678")
    assert fold["1"] == fold["7"] == fold["8"]
    for row in rows:
        used = {example["id"] for example in row["trace"]["examples"]}
        assert used == {other for other in fold if fold[other] != fold[row["id"]]}
    assert (rows[0]["correct"], rows[0]["input_correct"]) == (True, "mine")
    assert "1 row with no label" in run.err


def test_agreement_with_the_tables_labels(pets, cli, rows_of):
    summary = cli("eval table --data pets.csv --method caption -o a.jsonl --json").json
    found = {name: figure["score"] for name, figure in summary["metrics"].items()}
    assert (summary["n"], summary["score"], found["cohen_kappa"]) == (8, 62.5, 0)
    assert found["krippendorff_alpha"] == pytest.approx(1 - 15 * 3 / (13 * 3), abs=1e-4)
    assert (found["f1:Cat"], found["f1:dog"]) == (76.92, 0)
    assert len(rows_of("a.jsonl")[0]["trace"]["examples"]) == 3


def test_labels_are_written_as_for_classify(pets, cli):
    assert cli("eval table --data pets.csv --method blind --labels cat|dog --json").json["n"] == 8
    assert "'cat' twice" in cli("eval table --data pets.csv --labels cat,dog,Cat").err


def test_a_label_is_the_same_however_its_accent_is_stored(cli, put, llm):
    put("t.csv", "description,label\na cup,cafe\u0301\na mug,Cafe\u0301\na pot,tea\na bag,tea\n")
    llm.script = lambda request: {"caf\xe9": 0.8, "tea": 0.2}
    assert cli("eval table --data t.csv --labels caf\xe9,tea --folds 2 --json").json["score"] == 50
    assert "Left out" not in cli("classify t.csv --labels caf\xe9,tea --examples t.csv").err


def test_the_table_as_its_own_examples_still_uses_folds(pets, cli, rows_of):
    cli("eval table --data pets.csv --examples pets.csv --folds 2 --shots 9 -o a.jsonl")
    fold = {row["id"]: row["grading"]["fold"] for row in rows_of("a.jsonl")}
    examples = rows_of("a.jsonl")[1]["trace"]["examples"]
    assert {fold[example["id"]] for example in examples} == {"1", "2"} - {fold["2"]}


def test_open_questions(cli, put, llm):
    put("t.csv", "description,question,answer\nx,How many?,2\ny,What?,The cat\n")
    llm.script = lambda request: {"Two.": 0.9}
    assert cli("eval table --data t.csv --folds 2 --json").json["score"] == 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--labels cat,bird", "row 4 is labelled 'dog'"),
        ("--folds 7", "the table has 6"),
        ("--split val", "no splits"),
        ("-o pets.csv", "pets.csv"),
    ],
)
def test_refusals_come_before_any_model_call(pets, cli, llm, options, message):
    run = cli(f"eval table --data pets.csv {options}")
    assert (run.status, message in run.err, llm.requests) == (2, True, [])


def test_explain_keeps_the_summary_alone_on_standard_output(pets, cli):
    run = cli("eval table --data pets.csv --limit 1 --explain --json")
    assert (run.json["n"], "note 0" in run.err) == (1, True)


def test_a_cross_validated_run_compares_with_a_plain_one(pets, cli):
    cli("eval table --data pets.csv --labels cat,dog -o folds.jsonl")
    cli("classify pets.csv --labels cat,dog -o plain.jsonl")
    report = cli("compare plain.jsonl folds.jsonl --json").json
    assert [(run["n"], run["score"]) for run in report["runs"]] == [(8, 62.5)] * 2


def test_each_fold_is_calibrated_on_the_others_unless_there_are_no_shots(cli, put, rows_of):
    put("t.csv", "description,label\n" + "".join(f"x{n},{'ab'[n % 2]}\n" for n in range(24)))
    for options, examples in ("", 12), ("--shots 0", None), ("--shots 0 --calibrate 10", 10):
        cli(f"eval table --data t.csv --folds 2 {options} -o a.jsonl --overwrite")
        fit = rows_of("a.jsonl")[0]["trace"]["calibration"]
        assert (fit and fit["examples"]) == examples


def test_a_question_keeps_the_label_columns_labels(pets, cli, put, rows_of):
    cli("eval table --data pets.csv --question Which? --method caption -o a.jsonl")
    assert rows_of("a.jsonl")[0]["trace"]["choices"] == ["Cat", "dog"]
    put("t.csv", "description,answer\nx,two\ny,a cat\n")
    run = cli("eval table --data t.csv --question What? --folds 2 -o b.jsonl")
    assert (rows_of("b.jsonl")[0]["trace"]["choices"], "are open" in run.err) == ([], True)


def test_a_codebook_is_scored_by_variable_without_a_rows_own_code(cli, put, llm, rows_of):
    variables = {"pet": '["cat", "dog"]', "mood": '["calm", "wild"]', "uncoded": '["a", "b"]'}
    put(
        "book.toml",
        "".join(
            f'[variables.{name}]\nquestion = "{name}?"\nlabels = {labels}\n'
            + f'column = "{name}"\n' * (name != "uncoded")
            for name, labels in variables.items()
        ),
    )
    put("t.csv", "description,pet,mood\nw,cat,wild\nx,cat,calm\ny,Cat,\nz,dog,wild\n")
    llm.script = lambda request: {"cat": 0.8, "dog": 0.2, "calm": 0.8, "wild": 0.2}
    command = "eval table --data t.csv --codebook book.toml --folds 2 --shots 9 -o a.jsonl"
    summary = cli(f"{command} --json").json
    scores = {name: (each["n"], each["score"]) for name, each in summary["variables"].items()}
    assert scores == {"pet": (4, 75), "mood": (3, 33.33)}
    assert (summary["score"], summary["variables"]["pet"]["metrics"]["cohen_kappa"]["score"]) == (
        57.14,
        0,
    )
    fold = {row["id"]: row["grading"]["fold"] for row in rows_of("a.jsonl")}
    for row in rows_of("a.jsonl"):
        name = row["id"].partition(":")[2]
        others = {each for each in fold if each.endswith(name) and fold[each] != fold[row["id"]]}
        assert {example["id"] for example in row["trace"]["examples"]} == others
    shown = cli(command)
    assert ("kappa" in shown.out, "mood" in shown.out, "uncoded" in shown.err) == (True,) * 3
