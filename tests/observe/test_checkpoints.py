import math
from dataclasses import replace

import pytest
import torch
import transformers as hf
from PIL import Image
from scripted import ScriptedModel

from wordsight import UsageError, Wordsight
from wordsight.files.images import identify
from wordsight.models.protocols import Request
from wordsight.observe.tags import SCENES, TYPES

pytestmark = pytest.mark.usefixtures("own_weights_folder")


def sight(**options):
    return Wordsight(**{"llm": ScriptedModel(), "device": "cpu", "precision": "fp32"} | options)


def test_blip_captions_as_in_the_paper_without_its_opening_words(tiny, red):
    model = hf.BlipForConditionalGeneration.from_pretrained(tiny["blip"])
    processor = hf.AutoProcessor.from_pretrained(tiny["blip"])
    inputs = processor(red, "a picture of", return_tensors="pt")
    tokens = model.generate(**inputs, num_beams=3, min_length=10, max_length=30)[0]
    written = processor.decode(tokens, skip_special_tokens=True)

    (seen,) = sight(vision=tiny["blip"]).describe(red).trace.observations
    assert f"a picture of {seen.text}" == written
    assert (seen.kind, seen.model) == ("caption", tiny["blip"])
    assert 0 < seen.score < 1


def test_several_models_each_caption_both_images_of_a_pair(tiny, red, blue):
    names = [tiny["llava"], tiny["blip"], tiny["vit_gpt2"]]
    result = sight(vision=", ".join(names)).ask(red, "Same?", image2=blue, choices=["cat", "dog"])
    seen = [(each.model, each.image) for each in result.trace.observations]
    assert seen == [(name, side) for name in names for side in (0, 1)]
    assert {call.model for call in result.trace.calls if call.scored} == {names[0], "scripted"}


@pytest.mark.parametrize("method", ["auto", "caption"])
@pytest.mark.parametrize("choices", [(), ("a dog", "a cat")])
def test_a_captioner_leaves_answering_to_the_llm(tiny, red, method, choices):
    result = sight(vision=tiny["blip"], method=method).ask(red, "What is it?", choices=choices)
    assert result.answer in ("cat", "a cat")
    assert [call.model for call in result.trace.calls].count(tiny["blip"]) == 1
    assert result.trace.observations[0].text in result.trace.calls[-1].prompt


@pytest.mark.parametrize("choices", [(), ("dog", "cat")])
def test_a_captioner_cannot_answer_directly(tiny, red, choices):
    with pytest.raises(UsageError, match="only writes captions, and the method direct"):
        sight(vision=tiny["blip"], method="direct").ask(red, "What?", choices=choices)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vision": "google/flan-t5-small"}, "not an image-to-text model"),
        ({"vision": "clip"}, "not an image-to-text model"),
        ({"vision": "places"}, "not an image-to-text model"),
        ({"llm": "blip"}, "give it to --vision"),
        ({"llm": "vit_gpt2"}, "give it to --vision"),
        ({"llm": "llava"}, "give it to --vision"),
        ({"observe": "tags", "object_detector": "places"}, "not an object detector"),
        ({"observe": "tags", "type_tagger": "blip"}, "neither an image classifier nor a CLIP"),
        ({"observe": "caption,colours"}, "observe cannot be 'colours'"),
        ({"observe": ""}, "observe cannot be"),
    ],
)
def test_a_model_in_the_wrong_place_is_named(tiny, red, options, message):
    options = {name: tiny.get(value, value) for name, value in options.items()}
    with pytest.raises(UsageError, match=message):
        sight(**{"vision": ScriptedModel()} | options).ask(red, "What is it?", text="Read me.")


def test_a_chat_model_scores_and_replies_as_transformers_does(tiny, red, blue):
    model = hf.LlavaForConditionalGeneration.from_pretrained(tiny["llava"])
    processor = hf.AutoProcessor.from_pretrained(tiny["llava"])
    words = processor.tokenizer

    def inputs(reply):
        text = f"user : <image> <image> what is this assistant : a {reply}"
        return processor(images=[red, blue], text=text, return_tensors="pt")

    @torch.no_grad()
    def logprob(reply):
        tokens = words.encode(reply, add_special_tokens=False)
        steps = model(**inputs(reply)).logits[0, -len(tokens) - 1 :].log_softmax(-1)
        ending = steps[-1, words.convert_tokens_to_ids(["</s>", "."])].logsumexp(0)
        return float(steps[range(len(tokens)), tokens].sum() + ending)

    options = (
        "not",
        *(f"{a} {b}" for a in ("not", "red", "blue") for b in ("cat", "dog", "a cat")),
    )
    request = Request("what is this", 1, options, 3, "a", (identify(red), identify(blue)))
    (done,) = sight(vision=tiny["llava"]).models.vision.complete([request])
    assert done.scores == pytest.approx(list(map(logprob, options)), abs=1e-3)
    greedy = model.generate(**inputs(""), max_new_tokens=3)[0, inputs("").input_ids.shape[1] :]
    assert done.replies[0].text == words.decode(greedy, skip_special_tokens=True) != ""


def test_a_chat_model_fails_only_the_request_at_fault(tiny, red, tmp_path):
    Image.effect_noise((64, 64), 50).save(tmp_path / "half.jpg")
    (tmp_path / "half.jpg").write_bytes((tmp_path / "half.jpg").read_bytes()[:-900])
    good = Request("what is <image> </s>", options=("cat",), pictures=(identify(red),))
    long = replace(good, prompt="cat " * 200)
    broken = replace(good, pictures=(identify(tmp_path / "half.jpg"),))
    thin = replace(good, pictures=(identify(Image.new("RGB", (3000, 1))),))
    done = sight(vision=tiny["llava"]).models.vision.complete([good, long, broken, thin])
    assert math.isfinite(done[0].scores[0] + done[3].scores[0])
    assert "limit" in done[1].error
    assert "half.jpg" in done[2].error


def test_clip_picks_the_sentence_that_transformers_does(tiny, red):
    model = hf.CLIPModel.from_pretrained(tiny["clip"])
    processor = hf.AutoProcessor.from_pretrained(tiny["clip"])
    inputs = processor(images=red, text=list(TYPES.sentences.values()), return_tensors="pt")
    score, best = model(**inputs).logits_per_image[0].softmax(0).detach().max(0)

    tagger = TYPES.tagger(sight(type_tagger=tiny["clip"]).models)
    ((found,),) = tagger.find([identify(red)]).values()
    assert found.label == list(TYPES.sentences)[best]
    assert found.score == pytest.approx(float(score), abs=1e-3)


def test_one_clip_model_keeps_its_label_lists_apart(tiny, red):
    models = sight(type_tagger=tiny["clip"], indoor_tagger=tiny["clip"]).models
    for labels in (TYPES, SCENES[0]):
        ((found,),) = labels.tagger(models).find([identify(red)]).values()
        assert found.label in labels.sentences
