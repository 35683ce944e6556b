"""DETR's graph, against transformers' own detector."""

from pathlib import Path

import pytest
from PIL import Image

from wordsight.models.hub import find_checkpoint
from wordsight.models.openvino.detr import Detr
from wordsight.models.pytorch.detection import Detector

COFFEE = Path(__file__).parents[2] / "examples" / "coffee.jpg"


def test_the_graph_finds_what_transformers_finds():
    checkpoint, photo = find_checkpoint("facebook/detr-resnet-50"), Image.open(COFFEE)
    detr = Detr(checkpoint, "fp32")
    found, expected = detr(photo), Detector(checkpoint, "cpu", "fp32")(photo)
    assert "cup" in [each.label for each in found]
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.label == theirs.label
        assert [ours.score, *ours.box] == pytest.approx([theirs.score, *theirs.box], abs=0.01)
    assert detr(Image.new("RGB", (3000, 1))) == []
