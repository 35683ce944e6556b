import subprocess
import sys

import pytest
from PIL import Image, ImageDraw, ImageFont
from scripted import ScriptedModel

from wordsight import Wordsight
from wordsight.files.images import identify


def written(size, lines):
    image = Image.new("RGB", size, "white")
    for text, place, height in lines:
        ImageDraw.Draw(image).text(place, text, "black", ImageFont.load_default(height))
    return image


@pytest.fixture(scope="module")
def reader():
    return Wordsight(observe="ocr")


@pytest.fixture(scope="module")
def astronaut():
    """NASA's public-domain portrait of Eileen Collins, smiling."""
    from skimage.data import astronaut

    return Image.fromarray(astronaut())


def test_small_and_large_text_in_a_large_screenshot_are_each_read_once(reader):
    lines = [
        ("Invoice 20418 is overdue", (2100, 20), 12),
        ("A line across two bands", (40, 968), 13),
        ("SALE", (900, 1050), 260),
    ]
    result = reader.describe(written((2560, 1440), lines))
    assert result.description == 'The image reads "{}\n{}\n{}".'.format(*(t for t, *_ in lines))


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000)])
def test_slivers_have_no_text_and_no_faces(reader, size):
    image = Image.new("RGB", size, "gray")
    assert reader.describe(image).description == "No text found."
    assert reader.models.finders.faces.find([identify(image)]) == {identify(image): []}


def test_the_expression_is_judged_on_a_crop_of_the_face(astronaut):
    vision = ScriptedModel({"Happy": 0.9})
    result = Wordsight(observe="faces", vision=vision).describe(astronaut)
    assert result.description == "1 face, with facial expression: happy."
    ((crop,),) = [request.pictures for request in vision.requests]
    assert 100 < crop.source.width < 200


def test_detr_loads_without_timm_and_a_rerun_loads_no_runtime(astronaut, tiny, tmp_path):
    astronaut.save(tmp_path / "astronaut.png")
    options = {"observe": "caption,tags,faces,ocr", "device": "cpu", "vision": tiny["blip"]}
    options |= {f"{name}_tagger": tiny["clip"] for name in ("type", "indoor", "expression")}
    options["outdoor_tagger"] = tiny["places"]
    first = Wordsight(**options).describe(tmp_path / "astronaut.png").description
    assert " 1 person," in first

    script = f"""
import sys
from wordsight import Wordsight
print(Wordsight(**{options!r}).describe(sys.argv[1]).description)
print([name for name in ("torch", "openvino", "rapidocr", "dlib") if name in sys.modules])
"""
    again = subprocess.check_output([sys.executable, "-c", script, tmp_path / "astronaut.png"])
    assert again.decode().splitlines() == [first, "[]"]
