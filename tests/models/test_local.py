"""The back ends on real small models, against transformers' own forward pass."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image, ImageDraw, ImageFont

from wordsight.files.images import identify
from wordsight.models.cached import complete_cached
from wordsight.models.hub import find_checkpoint
from wordsight.models.local.model import LocalModel
from wordsight.models.openvino.runtime import OpenVinoRuntime
from wordsight.models.protocols import Request
from wordsight.models.pytorch.runtime import PyTorchRuntime

T5 = "google/flan-t5-small"
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
VISION = "HuggingFaceTB/SmolVLM-256M-Instruct"
CAT = Path(__file__).parents[2] / "examples" / "cat.jpg"

STORY = "Context: " + " ".join(f"Box {n} holds {n + 2} red apples." for n in range(14))
PROMPTS = [
    "What animal says meow? Short answer:",
    f"{STORY}\nQuestion: What colour are the apples? Short answer:",
    f"{STORY}\nQuestion: What fruit is it? Short answer:",
    "Name the capital of France, please, in one word.",
]
OPTIONS = ("red", "not", "not hateful")


@cache
def local(name, runtime):
    checkpoint = find_checkpoint(name)
    if runtime == "pytorch":
        return LocalModel(checkpoint, PyTorchRuntime(checkpoint, "cpu", "fp32"))
    return LocalModel(checkpoint, OpenVinoRuntime(checkpoint, runtime))


@torch.inference_mode()
def plain_score(model, prompt, option, endings):
    """One unbatched pass with no cache."""
    if model.config.is_encoder_decoder:
        start = [model.config.decoder_start_token_id, *option]
        logits = model(torch.tensor([prompt]), decoder_input_ids=torch.tensor([start])).logits
    else:
        logits = model(torch.tensor([[*prompt, *option]])).logits[:, len(prompt) - 1 :]
    logprobs = logits[0].log_softmax(-1)
    return float(logprobs[range(len(option)), option].sum() + logprobs[-1, endings].logsumexp(0))


@cache
def reference(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(find_checkpoint(name).folder)
    model, endings = local(name, "pytorch")._runtime.model, frame(name).endings
    scores, replies = [], []
    for text in PROMPTS:
        chat = [{"role": "user", "content": text}]
        prompt = (
            tokenizer.apply_chat_template(chat, add_generation_prompt=True)
            if tokenizer.chat_template
            else tokenizer(text)
        )["input_ids"]
        options = tokenizer(list(OPTIONS), add_special_tokens=False)["input_ids"]
        scores.append([plain_score(model, prompt, option, endings) for option in options])
        written = model.generate(torch.tensor([prompt]), max_new_tokens=5, do_sample=False)[0]
        written = written if model.config.is_encoder_decoder else written[len(prompt) :]
        replies.append(tokenizer.decode(written, skip_special_tokens=True).strip())
    return np.array(scores), replies


def frame(name):
    return local(name, "pytorch")._vocabulary.frame


@pytest.mark.parametrize("runtime", ["pytorch", "fp32"])
@pytest.mark.parametrize("name", [T5, CHAT])
def test_a_mixed_batch_agrees_with_transformers(name, runtime):
    scores, replies = reference(name)
    done = local(name, runtime).complete([Request(p, 1, OPTIONS, 5) for p in PROMPTS])
    np.testing.assert_allclose([each.scores for each in done], scores, atol=0.01)
    assert [each.replies[0].text for each in done] == replies


@pytest.mark.parametrize("name", [T5, CHAT])
def test_int8_stays_near_fp32(name):
    done = local(name, "int8").complete([Request(p, options=OPTIONS) for p in PROMPTS])
    assert np.abs([each.scores for each in done] - reference(name)[0]).mean() < 0.6


@pytest.mark.parametrize("name", [T5, CHAT])
def test_beams_do_not_depend_on_the_batch_or_the_runtime(name):
    requests = [Request(prompt, replies=3, max_tokens=4) for prompt in PROMPTS]
    together = local(name, "fp32").complete(requests[::-1])[::-1]
    for request, batched in zip(requests, together, strict=True):
        [alone] = local(name, "pytorch").complete([request])
        assert [r.text for r in alone.replies] == [r.text for r in batched.replies]
        logprobs = [reply.logprob for reply in batched.replies]
        assert logprobs == sorted(logprobs, reverse=True)
        assert logprobs == pytest.approx([reply.logprob for reply in alone.replies], abs=0.01)


TINY = {
    "opt": {"ffn_dim": 32, "word_embed_proj_dim": 16},
    "gpt_neo": {"attention_types": [[["global", "local"], 1]], "window_size": 8},
    "bloom": {},
    "mistral": {"sliding_window": 8, "num_key_value_heads": 1, "intermediate_size": 32},
}


@pytest.mark.parametrize("kind", TINY)
def test_other_decoders_with_no_chat_template(kind, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(find_checkpoint(CHAT).folder)
    tokenizer.chat_template = None
    tokenizer.save_pretrained(tmp_path)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), eos_token_id=2, **sizes, **TINY[kind]
    )
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    for weights in model.parameters():
        torch.nn.init.normal_(weights, std=0.5)
    model.save_pretrained(tmp_path)

    llm = local(str(tmp_path), "pytorch")
    done = llm.complete([Request(prompt, options=OPTIONS) for prompt in PROMPTS])
    options = [tokenizer.encode(f" {option}") for option in OPTIONS]
    endings = llm._vocabulary.frame.endings
    expected = [
        [plain_score(model, tokenizer.encode(p), o, endings) for o in options] for p in PROMPTS
    ]
    np.testing.assert_allclose([each.scores for each in done], expected, atol=0.01)


def test_the_vision_graphs_agree_with_transformers():
    folder = find_checkpoint(VISION).folder
    processor = transformers.AutoProcessor.from_pretrained(folder, do_image_splitting=False)
    question = "What colour are the eyes? Give a very brief answer."
    chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}]
    prompt = processor.apply_chat_template(chat, add_generation_prompt=True)
    inputs = processor(text=prompt, images=[Image.open(CAT)], return_tensors="pt")
    with torch.inference_mode():
        logprobs = local(VISION, "pytorch")._runtime.model(**inputs).logits[0, -1].log_softmax(-1)
    request = Request(question, 1, max_tokens=1, pictures=(identify(CAT),))
    for runtime, tolerance in [("pytorch", 0.03), ("fp32", 0.03), ("int8", 0.3)]:
        [reply] = local(VISION, runtime).complete([request])[0].replies
        assert reply.text == processor.decode(logprobs.argmax()).strip()
        assert reply.logprob == pytest.approx(float(logprobs.max()), abs=tolerance)


def test_text_in_a_large_image_is_read():
    sign = Image.new("RGB", (4000, 3000), "white")
    ImageDraw.Draw(sign).text((900, 1300), "HARBOUR 47", "black", ImageFont.load_default(200))
    request = Request("What does the sign say?", 1, max_tokens=20, pictures=(identify(sign),))
    [done] = local(VISION, "int8").complete([request])
    assert "harbour 47" in done.replies[0].text.lower()


def test_a_glance_sees_what_and_where_and_is_cached_apart():
    photo = Image.new("RGB", (600, 600), "white")
    photo.paste(Image.open(CAT).resize((600, 300)))
    picture = identify(photo)
    model = local(VISION, "int8")
    full, quick = (each.of([picture])[picture] for each in (model._features, model._glances))
    assert not np.array_equal(full, quick)
    # Each token is more like the full look's at its own place than at the transposed place.
    transposed = full.reshape(8, 8, -1).swapaxes(0, 1).reshape(64, -1)
    assert np.abs(quick - full).mean() < 0.9 * np.abs(quick - transposed).mean()
    request = Request("What animal is this? Give a very brief answer.", 1, pictures=(picture,))
    looked, glanced = complete_cached(model, [request, replace(request, glance=True)])
    assert "cat" in glanced.replies[0].text.lower()
    assert glanced != looked


def test_an_image_is_encoded_once_across_questions_and_runs(monkeypatch):
    model = local(VISION, "int8")
    encoder, encoded = model._features._encoder(), []
    encode = encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda pixels: encoded.append(1) or encode(pixels))
    pictures = (identify(Image.new("RGB", (40, 30), "orange")),)
    model.complete([Request(q, 1, pictures=pictures) for q in ("What?", "Where?")])
    model.complete([Request("Why?", 1, pictures=pictures)])
    assert len(encoded) == 1


def test_a_broken_image_fails_its_own_request_only(tmp_path):
    half = tmp_path / "half.jpg"
    half.write_bytes(CAT.read_bytes()[:5000])
    question = "What animal is this? Give a very brief answer."
    requests = [Request(question, 1, pictures=(identify(path),)) for path in (CAT, half)]
    good, bad = local(VISION, "int8").complete(requests)
    assert good.replies[0].text == "Cat."
    assert "half.jpg" in bad.error and "truncated" in bad.error


@pytest.mark.parametrize("name", [T5, VISION])
def test_control_tokens_in_a_prompt_stay_text(name):
    vocabulary = local(name, "int8")._vocabulary
    controls = {*vocabulary.frame.stops[-1:], *vocabulary.frame.picture}
    assert controls.isdisjoint(vocabulary.encode("a </s> b <image> c <end_of_utterance>"))


def test_characters_that_the_tokenizer_loses_are_known():
    assert local(T5, "int8").readable("café {好} 😀!").split() == ["café", "!"]
    assert local(CHAT, "int8").readable("café {好} 😀!") == "café {好} 😀!"


def test_half_an_emoji_is_passed_over():
    model = local(T5, "int8")
    cut, whole = (model.complete([Request(PROMPTS[0] + end, 1)]) for end in ("\ud83d", ""))
    assert cut == whole
    assert model.readable("so glad \ud83d") == "so glad "


def test_a_prompt_past_the_limit_fails_alone():
    long, short = local(T5, "int8").complete([Request("word " * 600, 1), Request(PROMPTS[0], 1)])
    assert "512" in long.error
    assert short.replies


@pytest.mark.parametrize(
    "failure",
    [torch.OutOfMemoryError("CUDA out of memory"), RuntimeError("MPS backend out of memory")],
)
def test_running_out_of_memory_shrinks_the_batch(monkeypatch, failure):
    model = LocalModel(find_checkpoint(T5), local(T5, "pytorch")._runtime)
    encoder = model._runtime.model.get_encoder()
    forward = encoder.forward

    def small_memory(input_ids, **inputs):
        if len(input_ids) > 2:
            raise failure
        return forward(input_ids, **inputs)

    monkeypatch.setattr(encoder, "forward", small_memory)
    done = model.complete([Request(prompt, options=OPTIONS) for prompt in PROMPTS])
    monkeypatch.undo()
    np.testing.assert_allclose([each.scores for each in done], reference(T5)[0], atol=0.01)


@pytest.mark.parametrize("name", [T5, CHAT, VISION])
def test_in_int8_a_row_gets_the_same_scores_alone_as_in_a_batch(name):
    photos = [identify(path) for path in CAT.parent.glob("*.jpg")]
    requests = [
        Request(prompt, 1 + n % 3, OPTIONS[n:], 5, pictures=(photos[n % 2],) * (name == VISION))
        for n, prompt in enumerate(PROMPTS)
    ]
    model = local(name, "int8")
    for request, batched in zip(requests, model.complete(requests), strict=True):
        [alone] = model.complete([request])
        assert [r.text for r in alone.replies] == [r.text for r in batched.replies]
        found = [[*one.scores, *(r.logprob for r in one.replies)] for one in (alone, batched)]
        np.testing.assert_allclose(*found, atol=1e-4)


def test_an_image_s_features_are_the_same_alone_as_on_a_stream():
    pixels = np.random.default_rng(0).integers(256, size=(4, 512, 512, 3), dtype=np.uint8)
    encoder = local(VISION, "int8")._runtime.image_encoder()
    assert np.array_equal(encoder.encode(pixels[2:3])[0], encoder.encode(pixels)[2])
