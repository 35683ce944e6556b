"""The GRU, trained here, and the BLIP route, on tiny random checkpoints."""

import itertools
import json
from pathlib import Path

import pytest
import torch
import transformers
from PIL import Image
from safetensors.torch import save_file

from wordsight.cli.main import run
from wordsight.errors import UsageError
from wordsight.models.aids import Aids
from wordsight.models.protocols import Request
from wordsight.settings import make_settings

CAT = Path(__file__).parents[2] / "examples/cat.jpg"
NOUNS = ["man", "dog", "cat", "bus", "kite", "girl", "boat", "horse", "table"]


def test_the_gru_learns_word_order(tmp_path, capsys):
    table, model = tmp_path / "questions.csv", tmp_path / "gru.safetensors"
    questions = [f"Why is the {a} near the {b}?" for a, b in itertools.product(NOUNS, NOUNS)]
    table.write_text("\n".join(["question", *questions[:20]]))
    command = ["train-fluency", str(table), "-o", str(model), "--epochs", "4"]
    assert run(command) == 2
    assert "training needs 50" in capsys.readouterr().err
    table.write_text("\n".join(["question", *questions]))
    assert run(command) == 0
    assert run(command) == 2

    fluency = Aids(make_settings(rq_fluency=str(model))).fluency
    options = ("Why is the dog near the cat?", "Why is the dog near the zebra?", "cat the ? is Why")
    together, alone = (
        fluency.complete([Request("", options=o)])[0] for o in (options, options[2:])
    )
    assert together.scores[0] > max(together.scores[1:]) + 5
    assert alone.scores[0] == pytest.approx(together.scores[2], abs=1e-3)


def test_other_files_are_not_taken_for_a_gru(tmp_path):
    path = tmp_path / "gru.safetensors"
    settings = make_settings(rq_fluency=str(path))
    path.write_text("no")
    with pytest.raises(UsageError, match="not a file from train-fluency"):
        _ = Aids(settings).fluency
    for metadata, complaint in [({"version": "2"}, "version"), ({}, "--rq-parser en_core")]:
        ours = {"format": "wordsight-fluency", "version": "1", "parser": "en_core"}
        save_file({"x": torch.zeros(1)}, path, ours | metadata)
        with pytest.raises(UsageError, match=complaint):
            _ = Aids(settings).fluency


def tiny_blip(folder, match_bias):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "[DEC]", "a", "picture", "of", *NOUNS]
    size = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    size |= {"num_hidden_layers": 2, "initializer_range": 0.2}
    tokens = {"vocab_size": len(words), "bos_token_id": 5, "sep_token_id": 3, "eos_token_id": 3}
    config = transformers.BlipConfig(
        text_config=size | tokens, vision_config=size | {"image_size": 40, "patch_size": 8}
    )
    torch.manual_seed(0)
    matcher = transformers.BlipForImageTextRetrieval(config)
    matcher.itm_head.bias.data = torch.tensor([0.0, match_bias])
    models = {"matcher": matcher, "captioner": transformers.BlipForConditionalGeneration(config)}
    for name, model in models.items():
        model.save_pretrained(folder / name)
        vocabulary = {word: n for n, word in enumerate(words)}
        tokenizer = transformers.BertTokenizer(vocab=vocabulary, bos_token="[DEC]")
        tokenizer.save_pretrained(folder / name)
        (folder / name / "preprocessor_config.json").write_text(json.dumps({}))
    return [str(folder / name) for name in models]


def guided(sight, question="Why is a cat near a dog?"):
    result = sight.ask(CAT, question)
    assert result.error is None
    return [each for each in result.trace.observations if each.kind == "guided"]


def test_blip_writes_seeded_captions_and_filters_them(scripted, tmp_path, monkeypatch):
    options = {"method": "img2prompt", "observe": "guided"}
    models = tiny_blip(tmp_path / "keen", 9.0)
    captions = guided(scripted(guided_blip=models, **options))
    assert len({each.text for each in captions}) == 20
    assert all(0.5 <= each.score <= 1 for each in captions)
    monkeypatch.setenv("WORDSIGHT_CACHE", str(tmp_path / "cache"))
    assert guided(scripted(guided_blip=models, **options)) == captions
    assert guided(scripted(guided_blip=models, seed=1, **options)) != captions
    strict = scripted(guided_blip=tiny_blip(tmp_path / "strict", -9.0), **options)
    assert "no caption" in strict.ask(CAT, "Why?").error
    with pytest.raises(UsageError, match="the matcher comes first"):
        guided(scripted(guided_blip=models[::-1], **options))


def test_captions_see_only_the_patches_that_matter(tmp_path, monkeypatch):
    captioner = Aids(make_settings(guided_blip=tiny_blip(tmp_path, 9.0))).blip._captioner
    image = Image.open(CAT).convert("RGB")
    features = captioner._matcher.see(image)
    about_cat, about_bus = (captioner.relevance(features, q) for q in ("a cat?", "bus of a man?"))
    assert about_cat.shape == (25,)
    assert about_cat.min() >= 0 < about_cat.max()
    assert not torch.allclose(about_cat / about_cat.sum(), about_bus / about_bus.sum())

    given = []
    monkeypatch.setattr(captioner, "relevance", lambda *_: (torch.arange(25) >= 15).float())
    monkeypatch.setattr(captioner, "_write", lambda rows: given.append(rows) or ["a cat"])
    captioner.captions(image, "a cat?", 1, seed=0)
    assert torch.equal(given[0][0], captioner._writer.see(image)[16:])
