from pathlib import Path

import pytest
from bag_of_words import BagOfWords
from PIL import Image
from scripted import ColourMatcher, ScriptedModel

from wordsight import Wordsight


@pytest.fixture
def make_sight(tmp_path, monkeypatch):
    """With scripted models that lean to cat, in a folder that has `photos/`."""
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for colour in ("blue", "green", "red"):
        Image.new("RGB", (8, 8), colour).save(f"photos/{colour}.png")

    def make(**options):
        llm = ScriptedModel({"cat": 0.7, "dog": 0.3}, "llm", identity="llm")
        vision = ScriptedModel({"a pet": 0.5}, "vision", identity="vision")
        models = {
            "llm": llm,
            "vision": vision,
            "embedder": BagOfWords(),
            "matcher": ColourMatcher(identity="colours"),
        }
        return Wordsight(**models | {"method": "caption"} | options)

    return make
