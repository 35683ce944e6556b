import logging
from dataclasses import replace

import numpy as np
import pytest
from bag_of_words import BagOfWords
from PIL import Image
from scripted import ColourMatcher, ScriptedModel

from wordsight import Example, Item, Wordsight
from wordsight.render.terminal import render_result

COLOURS = {"tomato": "red", "lettuce": "lime", "berry": "blue"}
LABELS = list(COLOURS)


def photo(colour, shade=0):
    """With one odd pixel, so that no two are the same image and none is blank."""
    image = Image.new("RGB", (8, 8), colour)
    image.putpixel((0, 0), (shade % 256, 128, shade // 256))
    return image


def colour_of(request):
    return request.pictures[0].source.getpixel((1, 1))


def sight(vision=None, llm=None, matcher=None, **options):
    return Wordsight(
        vision=ScriptedModel(vision, "vision"),
        llm=ScriptedModel(llm, "llm"),
        matcher=matcher or ColourMatcher(COLOURS),
        embedder=BagOfWords(),
        **options,
    )


def skipped(result):
    return {each.scorer: each.skipped for each in result.trace.opinions if each.skipped}


def test_a_clear_photo_needs_only_the_matcher_and_no_other_model_is_sought():
    missing = {"vision": "no/such-model", "llm": "no/such-model", "embedder": "no/such-model"}
    result = Wordsight(matcher=ColourMatcher(COLOURS), **missing).classify(photo("red"), LABELS)
    assert (result.answer, result.trace.models) == ("tomato", {"matcher": "colours"})
    assert result.confidence > 0.9
    assert skipped(result).keys() == {"vision", "llm"}
    assert 'Best-fitting phrases (colours): "tomato"' in render_result(result, explain=True)


def test_a_state_goes_to_the_vision_model_unless_the_effort_is_low():
    def vision(request):
        return {"messy": 0.9, "b": 0.9, "yes": 0.9} if colour_of(request)[0] == 255 else {"x": 1}

    assert sight(vision).classify(photo("red"), ["clean", "messy"]).answer == "messy"
    low = sight(vision, effort="low").classify(photo("red"), ["clean", "messy"])
    assert (low.trace.calls, low.needs_review) == ((), True)


def test_high_effort_asks_everyone():
    result = sight(effort="high").classify(photo("red"), LABELS)
    assert (result.answer, skipped(result)) == ("tomato", {})
    assert {each.scorer for each in result.trace.opinions} >= {"matcher", "vision", "llm"}


def test_a_label_does_not_win_for_being_a_likely_string():
    def vision(request):
        rare = 0.2 if colour_of(request) == (255, 0, 0) else 0.01
        return {"common": 0.7, "rare": rare}

    assert sight(vision).classify(photo("red"), ["common", "rare"]).answer == "rare"


def test_the_llm_is_asked_a_yes_or_no_only_where_the_vision_model_is_unsure():
    sure, unsure = (
        sight({"yes": yes, "no": 1 - yes}, {"no": 0.99}).classify(photo("red"), ["yes", "no"], "Q?")
        for yes in (0.99, 0.55)
    )
    assert (sure.answer, sure.trace.models) == ("yes", {"vision": "vision"})
    assert (unsure.answer, "llm" in unsure.trace.models) == ("no", True)


def test_a_posts_text_is_read_or_warned_of():
    assert "llm" in sight().classify(photo("red"), LABELS, text="lunch").trace.models
    low = sight(effort="low").classify(photo("red"), LABELS, text="lunch")
    assert "text was not read" in low.warnings[0]


def test_a_photo_that_fits_no_label_is_not_passed_as_sure():
    result = sight({"no": 0.95, "yes": 0.01}).classify(photo("cyan"), ["tomato", "lemon"])
    assert result.confidence < 0.2
    assert result.needs_review


def test_one_example_a_label_teaches_labels_that_mean_nothing():
    examples = [Example(Item(c, photo(c)), code) for c, code in [("red", "X1"), ("blue", "X2")]]
    model = sight(effort="low").use_examples(examples)
    result = model.classify(photo("navy"), ["X1", "X2"])
    assert (result.answer, result.trace.examples[0].id) == ("X2", "blue")
    assert result.confidence > 0.7


def test_a_photo_unlike_every_example_is_not_passed_as_sure():
    model = sight(effort="low").use_examples(examples_of({"X1": "red", "X2": "blue"}, 5))
    assert model.classify(photo("#e01010"), ["X1", "X2"]).confidence > 0.8
    assert model.classify(photo("lime"), ["X1", "X2"]).confidence < 0.2


def examples_of(labels, count):
    pairs = [pair for _ in range(count) for pair in labels.items()]
    return [Example(Item(f"e{n}", photo(c, n)), label) for n, (label, c) in enumerate(pairs)]


def test_examples_overrule_misleading_words_and_say_what_to_expect(caplog):
    caplog.set_level(logging.INFO, "wordsight")
    model = sight().use_examples(examples_of({"tomato": "lime", "lettuce": "red"}, 10))
    result = model.classify(photo("red", 99), ["tomato", "lettuce"])
    assert (result.answer, result.trace.calibration.expected_accuracy) == ("lettuce", 1.0)
    assert result.trace.calibration.weights["matcher"] < 0.3
    assert "expect about 100% right" in caplog.text
    assert model.models.vision.requests == []


def test_no_example_is_wasted():
    model = sight().use_examples(examples_of(COLOURS, 250))
    assert model.classify(photo("red", 999), LABELS).trace.calibration.examples == 750


@pytest.mark.parametrize("helps", [True, False])
def test_the_examples_decide_whether_the_vision_model_is_worth_its_time(helps):
    def vision(request):
        is_odd = request.pictures[0].source.getpixel((0, 0))[0] % 2
        return {"yes" if is_odd or not helps else "no": 0.95}

    class SeesNothing(ColourMatcher):
        def embed_images(self, pixels):
            return super().embed_images(np.zeros_like(pixels))

    examples = [Example(Item(f"e{n}", photo("red", n)), ("no", "yes")[n % 2]) for n in range(30)]
    model = sight(vision, matcher=SeesNothing()).use_examples(examples)
    result = model.classify(photo("red", 100), ["yes", "no"], "Is it odd?")
    assert ("vision" in result.trace.models) == helps
    assert result.answer == "no" or not helps


def test_many_tags_cost_one_look_at_each_of_many_photos():
    model = sight()
    rows = [{"image": photo("yellow" if n % 2 else "blue", n)} for n in range(24)]
    model.models.matcher.colours["lemon"] = "yellow"
    answers = [result.answer for result in model.tag(rows, ["berry", "lemon", "tomato"])]
    assert answers == ["berry", "lemon"] * 12
    assert (model.models.matcher.images, model.models.vision.requests) == (24, [])


def test_striking_asks_nobody_new_and_adds_no_confidence():
    model = sight({"yes": 0.99, "no": 0.01}, {"no": 0.99})
    item = Item("a", photo("red"), question="Q?", choices=("yes", "no"))
    first, struck = model.run([item, replace(item, struck=("yes",))])
    assert struck.candidates == first.candidates[1:]
    assert struck.trace.models == first.trace.models


def test_editing_the_description_changes_no_weight():
    model = sight(effort="high").use_examples(examples_of(COLOURS, 40))
    item = Item("a", photo("red", 999), choices=tuple(LABELS))
    first, edited = model.run([item, replace(item, edited_description="A berry.")])
    assert edited.trace.observations[0].text == "A berry."
    assert edited.trace.calibration.weights == first.trace.calibration.weights


def test_rows_without_images_are_not_fitted_to_the_matcher_at_low_effort(caplog):
    examples = [Example(Item(f"e{n}", description=f"thing {n}"), LABELS[n % 3]) for n in range(12)]
    model = sight(effort="low").use_examples(examples)
    assert model.classify(None, LABELS, description="a thing").trace.calibration.examples == 12
    assert "nothing is learnt" not in caplog.text


def test_a_toss_up_between_two_labels_needs_review():
    odds = {"yes": 0.5, "no": 0.45}
    assert sight(odds, odds).classify(photo("red"), ["yes", "no"], "Is it ripe?").needs_review
