"""What version 0.1.0 stored, with its default models, opens whole. `make.py` made the files."""

import json
import lzma
import shutil
from pathlib import Path

import pytest
from scripted import ScriptedModel

from wordsight import Wordsight
from wordsight.cli.main import run
from wordsight.files.codebook import read_codebook
from wordsight.files.results import read_results, to_row, write_results
from wordsight.files.tables.reading import open_table
from wordsight.models.protocols import Request
from wordsight.records import Variable

STORED = Path(__file__).with_name("0.1.0")
EXPECTED = json.loads((STORED / "expected.json").read_text())
COMMANDS = EXPECTED["commands"]


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def rows(name):
    return list(open_table(Path(name), ["id"]).rows())


def outcomes(name):
    fields = ("id", "status", "answer", "confidence", "description", "colour_answer", "correct")
    return [[row.get(field) for field in fields] for row in rows(name)]


def holds(new, old):
    """Whether `new` has all that `old` has. A row of another version may have more fields."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("name", sorted(path.name for path in STORED.glob("*.jsonl")))
def test_results_open_whole(name):
    results = list(read_results(Path(name)))
    for old, result in zip(rows(name), results, strict=True):
        assert (old.pop("version"), result.warnings) == (1, ())
        new = to_row(result)
        theirs = {key: new[f"input_{key}"] for key in old if f"input_{key}" in new.keys() - old}
        assert holds(new | theirs, old)
    assert results[0].columns["warnings"] == "mine"
    assert results[0].columns["needs_review"] == "ask again"
    write_results([Path("again.jsonl")], results)
    assert list(read_results(Path("again.jsonl"))) == results


@pytest.mark.parametrize("output", COMMANDS)
def test_a_finished_run_keeps_its_rows(output, monkeypatch):
    for work in ("answer", "describe"):
        monkeypatch.setattr(f"wordsight.pipeline.{work}", lambda *_, **__: pytest.fail("redone"))
    before = outcomes(output)
    for _ in range(2):  # the second finds the journal as this release left it
        assert run([*COMMANDS[output].split(), "-o", output]) == 0
        assert outcomes(output) == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("ask posts.csv What? -o blind.csv", "method blind, not auto"),
        (COMMANDS["labelled.jsonl"] + " --llm other -o labelled.jsonl", "not other"),
        (COMMANDS["labelled.jsonl"] + " --matcher other -o labelled.jsonl", "not other"),
    ],
)
def test_a_setting_that_the_user_changes_is_still_refused(command, cause, capsys):
    assert run(command.split()) == 2
    assert cause in capsys.readouterr().err


def test_an_interrupted_run_does_only_the_rest():
    usual = Wordsight().settings
    models = {role: ScriptedModel(name=getattr(usual, role)) for role in ("llm", "vision")}
    before = outcomes("interrupted.jsonl")
    job = Wordsight(**models).run("posts.csv", "What colour?", output="interrupted.jsonl")
    assert (len(before), job.tally.reused, job.tally.answered) == (2, 2, 3)
    assert outcomes("interrupted.jsonl")[:2] == before
    assert {p.source.name for r in models["vision"].requests for p in r.pictures} == {"blue.png"}


def test_a_codebook():
    meanings = ("red", "as a tomato"), ("green", "as grass"), ("blue", "as the sky")
    assert read_codebook(Path("codebook.toml")) == [
        Variable(
            "colour", "What colour is the stripe?", ("red", "green", "blue"), meanings, "coded"
        ),
        Variable("shape", "What shape is this?"),
    ]


def test_a_fluency_model_gives_the_same_score():
    Path("f.safetensors").write_bytes(lzma.decompress(Path("fluency.safetensors.xz").read_bytes()))
    ((question, logprob),) = EXPECTED["fluency"].items()
    fluency = Wordsight(rq_fluency="f.safetensors").models.aids.fluency
    (completion,) = fluency.complete([Request("", options=(question,))])
    assert completion.scores == pytest.approx((logprob,), abs=1e-3)
