import shutil

import pytest
from PIL import Image

from wordsight.errors import RunStoppedError

SWEEP = """
[[benchmarks]]
name = "vqav2"
data = "data"
metric = "any_match"

[settings]
seed = 3

[axes]
method = ["blind", "caption"]
shots = [0, 1]
"""


@pytest.fixture
def data(put_vqa, llm):
    put_vqa("study/data", [(n, "dog", None) for n in range(3)], prefix="v2_")
    put_vqa("study/data", [(9, "owl", None)], "train2014", prefix="v2_")
    llm.script = lambda request: {"dog" if "scene" in request.prompt else "cat": 0.9}


def test_a_stopped_sweep_resumes_and_writes_table_and_plot(data, put, cli, llm, empty_cache):
    folder = put("study/grid.toml", SWEEP).parent / "grid-results"
    script = llm.script

    def stopping(request):
        if "scene" in request.prompt:
            raise RunStoppedError("out of credit")
        return script(request)

    llm.script = stopping
    assert cli("sweep study/grid.toml").status == 3
    shutil.rmtree(empty_cache)
    llm.script, llm.requests = script, []
    run = cli("sweep study/grid.toml --json")
    assert all("scene" in request.prompt for request in llm.requests)
    assert run.json["vqav2"]["protocol"] == "any_match"
    assert [each["score"] for each in run.json["vqav2"]["runs"]] == [0, 0, 100, 100]
    assert (
        "| caption | 1 | 3 | 100.00 | 29.24 to 100.00 | +100.00 |"
        in cli("sweep study/grid.toml").out
    )
    with Image.open(folder / "results.png") as plot:
        assert len(plot.convert("L").getcolors()) > 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("shots =", "shot =", "did you mean shots"),
        ('"caption"', '"captoin"', "captoin"),
        ("[0, 1]", "1", "axes.shots"),
        ("[0, 1]", "[]", "0 runs"),
        ('"vqav2"', '"okvqa"', "OpenEnded_mscoco_val2014_questions.json"),
        ("[axes]", "[axes", "grid.toml"),
    ],
)
def test_a_faulty_sweep_is_refused_before_any_run(data, put, cli, llm, old, new, message):
    put("study/grid.toml", SWEEP.replace(old, new))
    run = cli("sweep study/grid.toml")
    assert (run.status, message in run.err, llm.requests) == (2, True, [])


def test_someone_elses_results_are_kept(data, put, cli):
    put("study/grid.toml", SWEEP)
    notes = put("docs/results.md", "mine")
    assert (cli("sweep study/grid.toml -o docs").status, notes.read_text()) == (2, "mine")
