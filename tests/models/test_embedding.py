"""The real default embedder on each runtime, against transformers' own forward pass."""

import json

import numpy as np
import pytest
import transformers
from tiny_models import tiny_checkpoint

from wordsight import UsageError
from wordsight.models.hub import find_checkpoint
from wordsight.models.loading import Models
from wordsight.models.local.embedding import SentenceEmbedder
from wordsight.models.local.runtimes import choose_runtime
from wordsight.models.pytorch.runtime import PyTorchRuntime
from wordsight.settings import Settings

TEXTS = ["A cat.", "", "Crème brûlée, 寿司 and 🍣!", "many words " * 200]


@pytest.mark.parametrize("tuned", [True, False])
def test_a_padded_batch_equals_each_text_alone(tuned):
    checkpoint = find_checkpoint(Settings().embedder)
    runtime = PyTorchRuntime(checkpoint, "cpu", "fp32")
    if tuned:
        runtime = choose_runtime(checkpoint, Settings(device="cpu"), "embeds")
        assert runtime.name == "openvino"
    embedder = SentenceEmbedder(checkpoint, runtime)
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint.folder)
    model = transformers.AutoModel.from_pretrained(checkpoint.folder)
    for text, found in zip(TEXTS, embedder.embed(TEXTS), strict=True):
        inputs = tokenizer(text, return_tensors="pt", truncation=True, max_length=256)
        mean = model(**inputs).last_hidden_state[0].mean(dim=0).detach().numpy()
        assert found == pytest.approx(mean / np.linalg.norm(mean), abs=1e-5)
    assert np.allclose(*embedder.embed(["so glad \ud83d", "so glad"]), atol=1e-5)


def embedder_with(folder, pooling, steps=("Transformer", "Pooling")):
    tiny_checkpoint("bert", folder)
    modules = [{"type": f"sentence_transformers.models.{step}", "path": step} for step in steps]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "Pooling").mkdir()
    (folder / "Pooling" / "config.json").write_text(json.dumps(pooling))
    return Models(Settings(embedder=str(folder), device="cpu")).embedder


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({"pooling_mode": "cls"}, lambda states: states[0]),
        ({"pooling_mode_lasttoken": True, "pooling_mode_mean_tokens": False}, lambda s: s[-1]),
        ({"pooling_mode_max_tokens": True}, lambda states: states.max(axis=0)),
    ],
)
def test_the_model_s_own_pooling_is_used(tmp_path, monkeypatch, pooling, pool):
    monkeypatch.setenv("WORDSIGHT_WEIGHTS", str(tmp_path))
    found = embedder_with(folder := tmp_path / "model", pooling).embed(TEXTS)[0]
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS[0], return_tensors="pt")
    right = pool(transformers.AutoModel.from_pretrained(folder)(**inputs)[0][0].detach().numpy())
    assert found == pytest.approx(right / np.linalg.norm(right), abs=1e-5)


def test_steps_that_are_not_run_are_refused(tmp_path):
    with pytest.raises(UsageError, match="a Dense layer"):
        embedder_with(tmp_path / "dense", {}, ("Transformer", "Pooling", "Dense"))
    with pytest.raises(UsageError, match=r"cls\+mean pooling"):
        embedder_with(tmp_path / "joined", {"pooling_mode": ["cls", "mean"]})
