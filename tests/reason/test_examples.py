import logging
from dataclasses import replace

import numpy as np
import pytest
from bag_of_words import BagOfWords
from PIL import Image
from scripted import ScriptedModel

from wordsight import Example, Item, Wordsight
from wordsight.reason.calibration.kernel_ridge import Electorate
from wordsight.reason.examples import pool as selection

LABELS = ("good", "bad")


def sight(examples, llm=None, hosted=False, **options):
    models = {"llm": ScriptedModel(llm, "llm"), "vision": ScriptedModel(name="vision")}
    models["llm"].hosted = hosted
    return Wordsight(**models, embedder=BagOfWords(), **options).use_examples(examples)


def photo(n):
    return Image.new("RGB", (8, 8), n)


def posts(count):
    return [
        Example(Item(f"e{n}", text=f"{('sun', 'rain')[n % 2]} w{n}"), LABELS[n % 2].upper())
        for n in range(count)
    ]


def answer(model, **fields):
    return next(model.run([Item(**{"choices": LABELS} | fields)]))


def ids(result):
    return [example.id for example in result.trace.examples]


def described(model):
    return [r for r in model.models.vision.requests if r.reply_start == "A photo of"]


def test_labels_take_turns_and_the_nearest_stands_last():
    texts = {"red apple": "good", "red apple pie": "good", "red car": "bad", "blue sea": "bad"}
    pool = [Example(Item(text, text=text), label) for text, label in texts.items()]
    result = answer(sight(pool), text="red apple tree")
    assert ids(result) == ["red apple", "red car", "red apple pie"]
    prompt = result.trace.calls[0].prompt
    assert prompt.index("apple pie") < prompt.index("red car") < prompt.index("red apple\n")
    assert result.trace.models["embedder"] == "bag of words"


@pytest.mark.parametrize("method", ["auto", "blind"])
@pytest.mark.parametrize("select", ["similar", "random"])
def test_the_queried_item_is_never_its_own_example(method, select):
    pool = [Example(Item(f"e{n}", photo(n), question=f"Q{n}?"), "good") for n in range(4)]
    model = sight(pool, method=method, select=select, shots=9)
    assert sorted(ids(answer(model, id="e0", image=photo(1), question="Q?"))) == ["e2", "e3"]


def test_only_examples_that_may_be_shown_are_described(monkeypatch):
    pool = [Example(Item(f"e{n}", photo(n), question=f"Is it w{n} ?"), "no") for n in range(120)]
    query = {"description": "a thing", "question": "Is it w7 ?", "choices": ()}
    model = sight(pool, select="random", shots=2)
    assert (len(ids(answer(model, **query))), len(described(model))) == (2, 2)
    monkeypatch.setattr(selection, "MOST_DESCRIBED", 100)
    model = sight(pool, shots=2)
    assert (ids(answer(model, **query))[0], len(described(model))) == ("e7", 8)


def test_an_unreadable_example_makes_way(tmp_path, caplog):
    pool = [Example(Item("lost", tmp_path / "a.png", text="sun"), "good"), *posts(2)]
    assert sorted(ids(answer(sight(pool), text="sun"))) == ["e0", "e1"]
    assert "example lost" in caplog.text


def test_calibration_corrects_a_biased_llm():
    def biased(request):
        odds = 0.99 if "sun" in request.prompt or "shine" in request.prompt else 0.7
        return {"good": odds, "bad": 1 - odds}

    before, after = sight([], biased), sight(posts(200), biased)
    assert [answer(before, text=text).answer for text in ("shine", "hail")] == ["good", "good"]
    assert [answer(after, text=text).answer for text in ("shine", "hail")] == ["good", "bad"]


def test_votes_teach_labels_that_the_llm_cannot_read():
    result = answer(sight(posts(20), {"good": 0.6, "bad": 0.4}), text="rain today")
    assert (result.answer, result.trace.calibration.examples) == ("bad", 20)
    assert {(each.answer, each.shown) for each in result.trace.examples} == {("bad", False)}
    assert "w1" not in result.trace.calls[0].prompt


def test_votes_go_by_the_images_features():
    model = sight([Example(Item(f"e{n}", photo(n)), LABELS[n > 9]) for n in range(20)])
    model.models.vision.embed_pictures = lambda pictures: {
        each: np.array([each.source.getpixel((0, 0))[0], 1.0]) for each in pictures
    }
    assert answer(model, image=photo(200)).answer == "bad"
    assert answer(model, image=photo(0)).answer == "good"


def test_an_items_own_label_has_no_bearing_on_its_answer():
    pool = posts(20)
    flipped = [replace(pool[0], answer="bad"), *pool[1:]]
    one, other = (answer(sight(each), text=pool[0].item.text) for each in (pool, flipped))
    assert one.confidence == pytest.approx(other.confidence)
    assert (one.trace.calibration.examples, "e0" in ids(one)) == (19, False)


def test_leaving_one_out_equals_fitting_without_it():
    points = np.random.default_rng(0).normal(size=(12, 5)).astype(np.float32)
    electorate, answers = Electorate([list(points)]), np.eye(2)[np.arange(12) % 2]
    others = np.arange(12) != 3
    kernel = electorate.likeness([list(points)])
    inverse = np.linalg.inv(kernel[np.ix_(others, others)] + np.eye(11))
    _, held_out = electorate.ballots(answers, np.ones(12, bool))
    assert held_out[3] == pytest.approx(kernel[3, others] @ inverse @ (answers[others] - 0.5))
    ballots, _ = electorate.ballots(answers[others], others)
    assert ballots == pytest.approx(inverse @ (answers[others] - answers[others].mean(axis=0)))


def test_the_cost_of_fitting_is_bounded_and_paid_once():
    model = sight(posts(3000), calibrate=30)
    for text in ("sun", "rain"):
        model.classify(None, LABELS, "How is it?", text=text)
    assert len(model.models.llm.requests) == 32
    assert all("How is it?" in request.prompt for request in model.models.llm.requests)


def test_another_questions_examples_do_not_calibrate():
    pool = [Example(replace(each.item, question="Mood?"), each.answer) for each in posts(20)]
    assert answer(sight(pool), text="sun", question="mood?").trace.calibration
    assert not answer(sight(pool), text="sun", question="Spelling?").trace.calibration


def test_a_server_is_calibrated_only_on_request_and_with_notice(caplog):
    caplog.set_level(logging.INFO, "wordsight")
    model = sight(posts(50), hosted=True)
    assert (len(ids(answer(model, text="sun"))), len(model.models.llm.requests)) == (3, 1)
    model = sight(posts(50), hosted=True, calibrate=20)
    assert answer(model, text="sun").trace.calibration.examples == 20
    assert "up to 20 more requests" in caplog.text
