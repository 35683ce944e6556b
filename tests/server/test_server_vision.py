import io
import logging

import numpy as np
import pytest
from loopback import chat, chat_only, images_of, prompt_of
from PIL import Image
from scripted import ColourMatcher, ScriptedModel

from wordsight import Wordsight
from wordsight.errors import RunStoppedError, UsageError
from wordsight.files.images import identify
from wordsight.models.loading import Models
from wordsight.models.protocols import Request
from wordsight.models.server.pictures import LONGEST_SIDE
from wordsight.records import Reply
from wordsight.settings import Settings


def noise(seed):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (32, 48, 3), np.uint8))


def look(server, request):
    models = Models(Settings(vision="openai:eyes", base_url=server.url))
    return models.vision.complete([request])[0]


def about_a_photo(*arguments, **options):
    return Request(*arguments, **options, pictures=(identify(noise(0)),))


@pytest.fixture
def photos(tmp_path):
    for number in range(12):
        noise(number).save(tmp_path / f"{number}.png")
    return tmp_path


def test_an_image_is_sent_upright_small_and_without_metadata(serve, tmp_path):
    photo, exif = Image.new("RGB", (4000, 2000), "blue"), Image.Exif()
    photo.paste("red", (0, 0, 2000, 2000))
    exif[0x0112], exif[0x013B] = 6, "secret artist"  # its left edge is the top
    photo.save(tmp_path / "secret.jpg", exif=exif, comment="secret note", xmp=b"secret place")
    server = serve(chat_only("red"))
    look(server, Request("Look", 1, pictures=(identify(tmp_path / "secret.jpg"),)))
    (sent,) = images_of(server.bodies[-1])
    image = Image.open(io.BytesIO(sent))
    assert image.size == (LONGEST_SIDE // 2, LONGEST_SIDE)
    assert image.getpixel((700, 10)) == pytest.approx((255, 0, 0), abs=5)
    assert not image.getexif()
    assert b"secret" not in sent + repr(server.bodies).encode()


def test_a_pair_is_sent_left_first(serve):
    server, pair = serve(chat_only("yes")), (noise(0), noise(1).resize((8, 8)))
    look(server, Request("Look", 1, pictures=tuple(map(identify, pair))))
    assert [Image.open(io.BytesIO(each)).width for each in images_of(server.bodies[-1])] == [48, 8]


@pytest.mark.parametrize(
    ("reply", "rest"),
    [
        ("A photo of a dog that is lying on a rug.", "a dog that is lying on a rug."),
        ("Sure! Here is a caption:\n\n**A dog on a rug.**", "a dog on a rug."),
        ("The image shows Paris at night.", "Paris at night."),
        ('A photo of a sign that says "Sorry".', 'a sign that says "Sorry".'),
        ("I'm sorry, I can't describe people.", None),
    ],
)
def test_a_caption_goes_on_from_its_start(serve, reply, rest):
    done = look(serve(chat_only(reply)), about_a_photo("Caption it.", 1, (), 30, "A photo of"))
    assert (done.replies, bool(done.error)) == (
        ((Reply(rest, None),), False) if rest else ((), True)
    )


def test_several_beams_are_one_request(serve):
    server = serve(chat_only("dog"))
    assert look(server, about_a_photo("Look", 8)).replies == (Reply("dog", None),)
    assert len(server.sent("Look")) == 1


def test_options_are_scored_or_named_and_always_beside_the_image(serve):
    scoring, naming = serve(chat_only("B", [{"B": 0.75, "A": 0.25}])), serve(chat_only("dog."))
    request = about_a_photo("Look", options=("Cat", "Dog"))
    assert np.exp(look(scoring, request).scores) == pytest.approx([0.25, 0.75])
    assert look(naming, request).replies == (Reply("Dog", None),)
    for server in (scoring, naming):
        (body,) = server.bodies[1:]
        assert images_of(body) and "Cat" in prompt_of(body)


def test_images_leave_only_for_a_vision_model_and_the_run_says_so_once(serve, photos, caplog):
    caplog.set_level(logging.INFO)
    for vision, lines in [(ScriptedModel({"a cat": 1}), 0), ("openai:eyes", 1)]:
        server = serve(chat_only("cat"))
        sight = Wordsight(llm="openai:big", vision=vision, base_url=server.url, concurrency=1)
        assert [row.answer for row in sight.run(photos, "What is it?")] == ["cat"] * 12
        assert (
            list({body["model"] for body in server.bodies if images_of(body)}) == ["eyes"] * lines
        )
        assert caplog.text.count(f"Sending images to eyes at {server.url}") == lines


def test_both_models_draw_on_one_budget(serve):
    server = serve(lambda body: chat(body, "cat"))
    names = {"llm": "openai:big", "vision": "openai:eyes"}
    models = Models(Settings(**names, base_url=server.url, max_requests=10))
    models.vision.complete([about_a_photo(f"Look {n}", 1) for n in range(5)])
    with pytest.raises(RunStoppedError, match="--max-requests 10"):
        models.llm.complete([Request(f"Read {n}", 1) for n in range(9)])
    assert len(server.bodies) == models.budget.requests == 10


def test_a_dry_run_counts_the_requests_of_the_vision_model(serve, photos):
    server = serve(chat_only("cat"))
    sight = Wordsight(vision="openai:eyes", base_url=server.url, method="direct")
    cost = sight.run(photos, "What is it?").estimate()
    assert (cost.requests, cost.requests_spent) == (1 + 12, len(server.bodies))


def test_a_server_cannot_be_a_second_captioner():
    models = Models(Settings(vision="openai:eyes,openai:more", base_url="http://127.0.0.1:1/v1"))
    with pytest.raises(UsageError, match="only the first"):
        _ = models.captioners


def test_the_server_is_told_the_labels_of_the_nearest_examples(serve):
    def square(colour):
        return Image.new("RGB", (8, 8), colour)

    known = {"red": "k1", "darkred": "k1", "blue": "k2", "navy": "k2"}
    examples = [{"image": square(colour), "label": label} for colour, label in known.items()]
    server = serve(chat_only("k1"))
    options = {"vision": "openai:eyes", "base_url": server.url, "matcher": ColourMatcher()}
    result = Wordsight(examples=examples, **options).classify(square("crimson"))
    assert "similar labelled images: k1, k1, k2." in prompt_of(server.bodies[-1])
    assert [each.answer for each in result.trace.examples] == ["k1", "k1", "k2"]
