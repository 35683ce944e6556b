import subprocess
import sys

import pytest
from scripted import ScriptedModel

from wordsight import UsageError, Wordsight
from wordsight.models.cached import complete_cached
from wordsight.models.hub import find_checkpoint
from wordsight.models.loading import Models
from wordsight.models.local.converted import converted
from wordsight.models.protocols import Completion, Request
from wordsight.settings import Settings


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "t5"}')
    (tmp_path / "model.safetensors").write_bytes(b"not weights")
    return tmp_path


def test_a_changed_folder_is_another_revision(folder):
    before = find_checkpoint(str(folder)).revision
    assert find_checkpoint(str(folder)).revision == before
    (folder / "model.safetensors").write_bytes(b"other bytes!")
    assert find_checkpoint(str(folder)).revision != before


def test_an_interrupted_conversion_leaves_nothing_that_is_trusted(folder, monkeypatch):
    monkeypatch.setenv("WORDSIGHT_WEIGHTS", str(folder / "weights"))
    checkpoint = find_checkpoint(str(folder))

    def interrupted(target):
        (target / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        converted(checkpoint, "int8", interrupted)
    whole = converted(checkpoint, "int8", lambda target: (target / "whole").touch())
    assert [file.name for file in whole.iterdir()] == ["whole"]
    assert converted(checkpoint, "int8", interrupted) == whole


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"llm": "./no such folder"}, "neither a model folder nor"),
        ({"llm": "~no such user/model"}, "neither a model folder nor"),
        ({"llm": "HuggingFaceTB/SmolVLM-256M-Instruct"}, "give it to --vision"),
        ({"llm": "google/flan-t5-small", "device": "cuda:99"}, "no device cuda:99"),
        ({"precision": "fp16"}, "precision cannot be 'fp16'"),
        ({"metod": "auto"}, "did you mean method"),
    ],
)
def test_wrong_settings_are_named(options, message):
    with pytest.raises(UsageError, match=message):
        Wordsight(**options).ask(None, "What?", description="a cat")


def test_a_damaged_checkpoint_is_named(folder):
    with pytest.raises(UsageError, match="cannot load"):
        Wordsight(llm=str(folder)).ask(None, "What?", description="a cat")


def test_a_damaged_list_of_shards_is_named(folder):
    (folder / "model.safetensors.index.json").write_text('{"weight_')
    with pytest.raises(UsageError, match=r"index\.json is not a JSON object"):
        find_checkpoint(str(folder))


def test_equal_requests_are_merged_and_kept_per_model():
    model, other = ScriptedModel(), ScriptedModel({"a bird": 1})
    first = complete_cached(model, [Request("a", 1), Request("b", 1), Request("a", 1)])
    assert complete_cached(model, [Request("a", 1)]) == first[:1]
    assert len(model.requests) == 2
    assert complete_cached(other, [Request("a", 1)])[0].replies[0].text == "a bird"


def test_failures_are_not_kept():
    model = ScriptedModel()
    model.complete = lambda requests: [Completion(error="busy")]
    assert complete_cached(model, [Request("a", 1)])[0].error == "busy"
    del model.complete
    assert complete_cached(model, [Request("a", 1)])[0].replies


def test_a_repeated_question_loads_no_runtime_and_telemetry_never_loads():
    script = """
import sys
from wordsight import Wordsight
result = Wordsight(llm="google/flan-t5-small", device="cpu").ask(
    None, "What animal is this?", description="A photo of a dog."
)
print(result.answer, *filter(sys.modules.get, ["openvino", "openvino_telemetry"]))
"""
    runs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert [run.split() for run in runs] == [["dog", "openvino"], ["dog"]]


def test_identities_leave_out_what_is_not_on_disk(monkeypatch):
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda *_, **__: pytest.fail("asked"))
    settings = Settings(llm="google/flan-t5-small", second_llm="no/such", matcher="no/other")
    found = Models(settings, vision=ScriptedModel(identity="mine")).identities()
    assert found["vision"] == "mine"
    assert found["llm"].startswith(find_checkpoint(settings.llm).revision)
    assert not {"second_llm", "matcher"} & set(found)


def test_an_own_model_needs_two_members_and_is_told_which():
    class Parrot:
        identity = "parrot 1"

    with pytest.raises(UsageError, match="this Parrot lacks complete"):
        Models(Settings(), llm=Parrot())
    Parrot.complete = lambda self, requests: [Completion(scores=(-1.0,)) for _ in requests]
    llm = Models(Settings(), llm=Parrot()).llm
    assert (llm.name, llm.hosted, llm.continues_text) == ("Parrot", False, False)
    assert complete_cached(llm, [Request("a", options=("b",))])[0].scores == (-1.0,)
