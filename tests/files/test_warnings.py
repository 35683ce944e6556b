"""What a model did not get of an image reaches the row."""

import pytest
from PIL import Image
from scripted import ScriptedModel

from wordsight import Wordsight


@pytest.fixture
def sight():
    return Wordsight(llm=ScriptedModel(), vision=ScriptedModel())


@pytest.mark.parametrize("colour", ["black", "white", (0, 0, 0, 0)])
def test_a_blank_image_is_flagged_whatever_is_asked(sight, tmp_path, colour):
    Image.new("RGBA", (64, 64), colour).save(path := tmp_path / "a.png")
    for result in (sight.describe(path), sight.ask(path, "What is it?")):
        assert (result.warnings, result.needs_review) == (("The image is blank.",), True)


def test_the_trace_says_which_page_was_seen(sight, tmp_path):
    page = Image.linear_gradient("L")
    Image.new("L", page.size).save(tmp_path / "a.tif", save_all=True, append_images=[page])
    result = sight.describe(tmp_path / "a.tif")
    assert result.warnings == ("Only one of the image's 2 frames or pages was seen.",)
    assert result.trace.cuts == ("only frame 2 of 2 was seen",)
