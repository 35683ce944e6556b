"""Downloads, against a stand-in for the hub's client that fills a cache of its own."""

import json
from types import SimpleNamespace

import httpx2
import huggingface_hub as hub
import pytest
from huggingface_hub import constants, errors

from wordsight import UsageError
from wordsight.models.hub import PINNED, find_checkpoint
from wordsight.settings import Settings

MAIN = "a" * 40
FILES = {
    "config.json": json.dumps({"vocab_size": 9}),
    "model.safetensors": "",
    "modules.json": "[]",
    "tokenizer.json": "{}",
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    state = SimpleNamespace(commits={MAIN}, fetched=[])

    def files(name, revision=None):
        if (revision or MAIN) not in state.commits:
            raise OSError("404 Not Found")
        return list(FILES)

    def download(name, file, revision=None):
        repository = tmp_path / f"models--{name.replace('/', '--')}"
        path = repository / "snapshots" / (revision or MAIN) / file
        for target, text in ((path, FILES[file]), (repository / "refs" / "main", MAIN)):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(text)
        state.fetched.append(file)
        return str(path)

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "list_repo_files", files)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "get_hf_file_metadata", lambda url: SimpleNamespace(size=1))
    return state


@pytest.mark.parametrize("left_out", ["tokenizer.json", "modules.json"])
def test_files_that_another_program_left_out_are_fetched(server, left_out):
    for file in set(FILES) - {left_out}:
        hub.hf_hub_download("some/model", file)
    server.commits = set()
    with pytest.raises(UsageError, match="only a part of it is on disk"):
        find_checkpoint("some/model", ["modules.json"])
    server.commits = {MAIN}
    assert (find_checkpoint("some/model", ["modules.json"]).folder / left_out).exists()
    server.fetched.clear()
    find_checkpoint("some/model", ["modules.json"])
    assert not server.fetched


def test_a_file_that_a_model_does_not_have_is_asked_for_once(server):
    first = find_checkpoint("some/model", ["absent.json"])
    server.commits = set()
    assert find_checkpoint("some/model", ["absent.json"]) == first


def test_a_folder_without_its_tokenizer_is_refused(tmp_path):
    for file in ("config.json", "model.safetensors"):
        (tmp_path / file).write_text(FILES[file])
    with pytest.raises(UsageError, match="lacks its tokenizer"):
        find_checkpoint(str(tmp_path))


@pytest.mark.parametrize("role", ["llm", "second_llm", "vision", "matcher", "embedder"])
def test_a_default_model_is_pinned_and_any_other_commit_is_announced(server, caplog, role):
    name = getattr(Settings(), role)
    assert find_checkpoint(name).revision == MAIN
    assert "the usual one cannot be had" in caplog.text
    server.commits.add(PINNED[name])
    assert find_checkpoint(name).revision == PINNED[name]


def test_a_gated_model_says_to_log_in(server, monkeypatch):
    def refuse(*_, **__):
        response = httpx2.Response(401, request=httpx2.Request("GET", "http://localhost"))
        raise errors.GatedRepoError("401", response=response)

    monkeypatch.setattr(hub, "get_hf_file_metadata", refuse)
    with pytest.raises(UsageError, match=r"gated: accept its terms .*hf auth login"):
        find_checkpoint("some/model")
