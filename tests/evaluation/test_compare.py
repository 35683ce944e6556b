import pytest

from wordsight.files.results import write_results
from wordsight.records import Result


@pytest.fixture
def runs(put_vqa, cli, llm):
    """Blind says "cats" and caption says "dog", on two benchmarks."""
    put_vqa("okvqa", [(n, *(("cat", "cats") if n < 2 else ("dog", "dog"))) for n in range(8)])
    put_vqa("vqav2", [(n, "dog", None) for n in range(4)], prefix="v2_")
    llm.script = lambda request: {"dog" if "scene" in request.prompt else "cats": 0.9}
    for name in ("okvqa", "vqav2"):
        for method in ("blind", "caption"):
            cli(f"eval {name} --data {name} --method {method} -o {name}-{method}.jsonl")


def test_paired_difference_and_flips(runs, cli):
    report = cli("compare okvqa-blind.jsonl okvqa-caption.jsonl --json").json
    assert [run["score"] for run in report["runs"]] == [25, 75]
    (gap,) = report["differences"]
    assert (gap["difference"], gap["better"], gap["worse"]) == (50, 6, 2)
    assert gap["interval"][0] < 50 < gap["interval"][1]
    flip = gap["flipped"][0]
    assert (flip["id"], flip["from"], flip["to"], flip["change"]) == ("1", "cat", "dog", -100)
    shown = cli("compare okvqa-blind.jsonl okvqa-caption.jsonl").out
    assert "+50" in shown
    assert "Question 1?" in shown


def test_a_run_against_itself_has_no_spread_as_the_interval_is_paired(runs, cli):
    report = cli("compare okvqa-blind.jsonl okvqa-blind.jsonl --json").json
    assert report["differences"][0]["interval"] == [0, 0]


def test_pooling(runs, cli):
    files = "okvqa-blind.jsonl vqav2-blind.jsonl okvqa-caption.jsonl vqav2-caption.jsonl"
    assert "--pool" in cli(f"compare {files}").err
    report = cli(f"compare {files} --pool --metric normalised --json").json
    assert (report["n"], report["differences"][0]["difference"]) == (12, 66.67)
    assert [part["benchmark"] for part in report["parts"]] == ["okvqa", "vqav2"]
    assert cli(f"compare {files} --pool --metric raw").status == 2
    assert cli(f"compare {files} okvqa-blind.jsonl --pool").status == 2


def test_only_shared_items_count_and_the_rest_are_reported(runs, cli):
    cli("eval okvqa --data okvqa --method caption --limit 2 -o few.jsonl")
    run = cli("compare okvqa-blind.jsonl few.jsonl --json")
    assert (run.json["n"], run.json["left_out"], run.json["runs"][0]["score"]) == (2, 6, 100)
    assert "few lacks id 3, 4, 5 and 3 more" in run.err
    assert "choose from official" in cli("compare okvqa-blind.jsonl few.jsonl --metric x").err


@pytest.mark.parametrize("labelled", [False, True])
def test_results_of_ask(cli, tmp_path, labelled):
    for name, answers in ("a", ["red", "one", "big"]), ("b", ["Red.", "two", "small"]):
        rows = zip(["Colour?", "Count?", "Size?"], answers, ["red", "2", ""], strict=True)
        results = [
            Result(
                "1", "x.jpg", "ok", "answer", q, answer, columns={"answer": y} if labelled else {}
            )
            for q, answer, y in rows
        ]
        write_results([tmp_path / f"{name}.jsonl"], results)
    report = cli("compare a.jsonl b.jsonl --json").json
    (gap,) = report["differences"]
    assert [run["score"] for run in report["runs"]] == ([50, 100] if labelled else [None, None])
    assert gap["agreement"] == (50 if labelled else 33.33)
    assert gap["flipped"][0]["question"] == "Count?"
    assert cli("compare a.jsonl b.jsonl").status == 0
