"""The real default matcher against transformers, and the cache of its image vectors."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from scripted import ColourMatcher

from wordsight.errors import RowError, UsageError
from wordsight.files.images import Picture, identify
from wordsight.models.hub import find_checkpoint
from wordsight.models.loading import Models
from wordsight.models.vectors import image_vectors
from wordsight.settings import Settings

PHOTOS = sorted((Path(__file__).parents[2] / "examples").glob("*.jpg"))
TEXTS = ["A photo of a Cat.", "eine Tasse Kaffee ☕", "火箭", "", "many  words\n" * 90]
PIXELS = np.stack([np.asarray(Image.open(path).resize((224, 224))) for path in PHOTOS])


def matcher(**options):
    return Models(Settings(device="cpu", **options)).matcher


def forward(folder, length):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    texts = [text.lower() for text in TEXTS]
    tokens = tokenizer(texts, padding="max_length", max_length=length, truncation=True)["input_ids"]
    pixels = torch.from_numpy(PIXELS / 127.5 - 1).permute(0, 3, 1, 2).float()
    with torch.inference_mode():
        model = transformers.AutoModel.from_pretrained(folder)
        return model(input_ids=torch.tensor(tokens), pixel_values=pixels)


def test_int8_vectors_and_logits_agree_with_transformers():
    expected, model = forward(find_checkpoint(Settings().matcher).folder, 64), matcher()
    images, texts = model.embed_images(PIXELS), model.embed(TEXTS)
    assert (images * expected.image_embeds.numpy()).sum(axis=1).min() > 0.995
    assert (texts * expected.text_embeds.numpy()).sum(axis=1).min() > 0.995
    np.testing.assert_allclose(model.logits(images @ texts.T), expected.logits_per_image, atol=0.6)
    assert np.array_equal(model.embed_images(np.tile(PIXELS, (2, 1, 1, 1)))[4], images[1])
    assert np.array_equal(model.embed(TEXTS[1:2])[0], texts[1])


def test_clip_runs_on_pytorch(tmp_path):
    folder = find_checkpoint(Settings().embedder).folder
    transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(tmp_path)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.CLIPConfig(text_config=sizes | {"eos_token_id": 102}, vision_config=sizes)
    transformers.CLIPModel(config).save_pretrained(tmp_path)
    expected, model = forward(tmp_path, 77), matcher(matcher=str(tmp_path), precision="fp32")
    np.testing.assert_allclose(model.embed_images(PIXELS), expected.image_embeds, atol=1e-4)
    np.testing.assert_allclose(model.embed(TEXTS), expected.text_embeds, atol=1e-4)


def test_another_kind_of_model_is_refused():
    with pytest.raises(UsageError, match="SigLIP or CLIP"):
        matcher(matcher="google/flan-t5-small")


def test_vectors_are_kept_by_content_and_a_broken_image_fails_alone(tmp_path):
    model, half = ColourMatcher(), tmp_path / "half.jpg"
    half.write_bytes(PHOTOS[0].read_bytes()[:5000])
    shades = [identify(Image.new("RGB", (9, 9), (200, n, 0))) for n in range(70)]
    found = image_vectors(model, [*shades, identify(half), shades[0]])
    assert isinstance(found[identify(half)], RowError)
    assert np.all(np.diff([found[each][1] for each in shades]) > 0)
    again = image_vectors(model, [Picture(each.sha256, tmp_path / "gone") for each in shades])
    assert all(np.array_equal(again[each], found[each]) for each in shades)
    assert model.images == 70


def test_a_cached_run_loads_no_runtime():
    script = f"""
import pathlib, sys
from wordsight.files.images import identify
from wordsight.models import cached, loading, vectors
matcher = loading.Models(loading.Settings(device="cpu")).matcher
[image] = vectors.image_vectors(matcher, [identify(pathlib.Path({str(PHOTOS[0])!r}))]).values()
print(matcher.logits(cached.embed_cached(matcher, ["a dog", "a cat"]) @ image).argmax())
print(*filter(sys.modules.get, ["openvino", "sentencepiece", "torch", "transformers"]))
"""
    runs = [subprocess.check_output([sys.executable, "-c", script], text=True) for _ in range(2)]
    assert [run.split() for run in runs] == [["1", "openvino", "sentencepiece"], ["1"]]


@pytest.mark.parametrize("length", [0.5, 2, np.nan])
def test_vectors_of_another_length_are_refused(length):
    model = ColourMatcher()
    model.embed_images = lambda pixels: np.array([[length, 0]])
    with pytest.raises(UsageError, match="length is not 1"):
        image_vectors(model, [identify(PHOTOS[0])])
