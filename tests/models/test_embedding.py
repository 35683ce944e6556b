"""The real default embedder on each runtime, against transformers' own forward pass."""

import numpy as np
import pytest
import transformers

from wordsight.models.hub import find_checkpoint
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
