"""What a run says where PyTorch is not installed. .ci/run tries the plain install for real."""

import logging

import pytest

from wordsight import UsageError
from wordsight.models import extras
from wordsight.models.loading import Models
from wordsight.models.local.runtimes import choose_device
from wordsight.settings import Settings


@pytest.fixture(autouse=True)
def no_pytorch(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    choose_device.cache_clear()
    yield
    choose_device.cache_clear()


@pytest.mark.parametrize(
    ("options", "user"),
    [
        ({"llm": "google/flan-t5-small", "precision": "bf16"}, "flan-t5-small in bf16"),
        ({"llm": "sentence-transformers/all-MiniLM-L6-v2"}, "all-MiniLM-L6-v2"),
        ({"llm": "google/flan-t5-small", "device": "cuda"}, "the device cuda"),
    ],
)
def test_a_run_that_needs_it_says_how_to_install_it(options, user):
    with pytest.raises(UsageError, match=rf"{user} needs PyTorch: run .*wordsight\[torch\]"):
        Models(Settings(**options)).llm.complete([])


def test_an_idle_gpu_is_mentioned_once(monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr("shutil.which", lambda program: program)
    assert choose_device("auto") == choose_device("auto") == choose_device("cpu") == "cpu"
    [message] = caplog.messages
    assert "GPU" in message and "wordsight[torch]" in message
