import logging
from dataclasses import replace

import numpy as np
import pytest
from bag_of_words import BagOfWords
from PIL import Image
from scripted import ColourMatcher, ScriptedModel

from wordsight import Example, Item, Wordsight
from wordsight.reason.calibration.kernel_ridge import Ridge
from wordsight.reason.examples import pool as selection

LABELS = ("good", "bad")


def sight(examples, llm=None, hosted=False, **options):
    models = {"llm": ScriptedModel(llm, "llm"), "vision": ScriptedModel(name="vision")}
    models["llm"].hosted = hosted
    return Wordsight(
        **models, embedder=BagOfWords(), matcher=ColourMatcher(), **options
    ).use_examples(examples)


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
    assert sorted(ids(answer(model, id="x", image=photo(1), question="Q?"))) == ["e0", "e2", "e3"]


def test_an_id_alone_does_not_make_an_example_the_row_itself(tmp_path):
    for name, colour in ("a.png", "red"), ("b.png", "blue"), ("edited/a.png", "darkred"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        photo(colour).save(tmp_path / name)
    model = sight([Example(Item("1", tmp_path / "a.png"), "good")], shots=1)
    assert ids(answer(model, id="1", image=tmp_path / "b.png")) == ["1"]
    assert ids(answer(model, id="1", image=tmp_path / "edited/a.png")) == []


def test_choices_in_another_order_share_one_calibration():
    model = sight(posts(20))
    rows = [Item(text="sun", choices=LABELS), Item(text="sun too", choices=LABELS[::-1])]
    assert [result.answer for result in model.run(rows)] == ["good", "good"]
    assert sum(" w7" in request.prompt for request in model.models.llm.requests) == 1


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


def test_an_items_own_label_has_no_bearing_on_its_answer():
    pool = posts(20)
    flipped = [replace(pool[0], answer="bad"), *pool[1:]]
    one, other = (answer(sight(each), text=pool[0].item.text) for each in (pool, flipped))
    assert one.confidence == pytest.approx(other.confidence)
    assert (one.trace.calibration.examples, "e0" in ids(one)) == (19, False)


@pytest.mark.parametrize("features", [5, 30])
def test_leaving_one_out_equals_fitting_without_it(features):
    points = np.random.default_rng(0).normal(size=(12, features))
    answers, others = np.eye(2)[np.arange(12) % 2], np.arange(12) != 3
    kernel = points @ points[others].T
    expected = kernel[3] @ np.linalg.solve(kernel[others] + np.eye(11), answers[others])
    assert Ridge(points, 1.0).left_out(answers)[3] == pytest.approx(expected)
    assert points[3] @ Ridge(points[others], 1.0).weights(answers[others]) == pytest.approx(
        expected
    )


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
