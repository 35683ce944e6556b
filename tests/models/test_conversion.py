"""Conversions of unusual checkpoints, and their check against NumPy."""

import logging
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from tiny_models import tiny_checkpoint

from wordsight import UsageError
from wordsight.files.images import identify
from wordsight.models.hub import find_checkpoint
from wordsight.models.loading import Models
from wordsight.models.local.model import LocalModel
from wordsight.models.openvino.graphs import int8
from wordsight.models.openvino.library import constant
from wordsight.models.protocols import Request
from wordsight.models.pytorch.runtime import PyTorchRuntime
from wordsight.settings import Settings

CAT = Path(__file__).parents[2] / "examples" / "cat.jpg"
OPTIONS = ("a cat", "a dog", "two horses")


@pytest.fixture(autouse=True)
def own_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDSIGHT_WEIGHTS", str(tmp_path / "weights"))


def scores(model, *pictures):
    return model.complete([Request("What is it?", options=OPTIONS, pictures=pictures)])[0].scores


def on_pytorch(folder):
    checkpoint = find_checkpoint(str(folder))
    return LocalModel(checkpoint, PyTorchRuntime(checkpoint, "cpu", "fp32"))


def tuned(role, folder, precision="auto"):
    return getattr(Models(Settings(**{role: str(folder)}, device="cpu", precision=precision)), role)


@pytest.fixture
def dropped_scales(monkeypatch):
    """What OpenVINO does to rotated tokens on ARM."""
    rounded = int8._rounded_tokens
    monkeypatch.setattr(int8, "_rounded_tokens", lambda x: (rounded(x)[0], constant(1)))


def test_a_faulty_rotated_product_is_noticed(dropped_scales):
    assert not int8.rotated_is_sound()


def test_a_model_that_fails_its_check_gets_plainer_arithmetic(
    tmp_path, dropped_scales, monkeypatch, caplog
):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(int8, "rotated_is_sound", lambda: True)
    folder = tiny_checkpoint("t5", tmp_path / "t5")
    np.testing.assert_allclose(scores(tuned("llm", folder)), scores(on_pytorch(folder)), atol=0.2)
    assert "failed its check in rotated" in caplog.text


def test_a_model_that_fails_every_check_is_refused_and_not_kept(tmp_path, monkeypatch):
    grouped = int8.grouped
    monkeypatch.setattr(int8, "grouped", lambda x, weight: grouped(x, weight[::-1]))
    folder = tiny_checkpoint("t5", tmp_path / "t5")
    with pytest.raises(UsageError, match=r"does not compute rightly in int8 .* --precision fp32"):
        scores(tuned("llm", folder))
    monkeypatch.setattr(int8, "grouped", grouped)
    np.testing.assert_allclose(scores(tuned("llm", folder)), scores(on_pytorch(folder)), atol=0.2)


def test_a_side_that_is_no_multiple_of_the_patch_is_cropped(tmp_path):
    folder, cat = tiny_checkpoint("idefics3", tmp_path / "vision"), identify(CAT)
    found, right = tuned("vision", folder, "fp32"), on_pytorch(folder)
    np.testing.assert_allclose(scores(found, cat), scores(right, cat), atol=1e-3)
    features = [model._features.of([cat])[cat] for model in (found, right)]
    np.testing.assert_allclose(*features, atol=0.01 * features[1].std())


def test_t0_s_layout_with_only_spiece_model_and_pickled_weights_loads(tmp_path):
    usual = tiny_checkpoint("t5", tmp_path / "usual")
    old = shutil.copytree(usual, tmp_path / "old")
    torch.save(load_file(usual / "model.safetensors"), old / "pytorch_model.bin")
    for file in ("model.safetensors", "tokenizer.json"):
        (old / file).unlink()
    assert scores(tuned("llm", old)) == scores(tuned("llm", usual))
