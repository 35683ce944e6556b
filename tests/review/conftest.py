import random
from pathlib import Path

import pytest
from PIL import Image
from scripted import ColourMatcher, ScriptedModel

from wordsight import Wordsight
from wordsight.files.inputs import Source
from wordsight.files.results import write_results
from wordsight.review.state import Review


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """Makes photos/0.png and so on, in the working folder."""
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()

    def make(count, suffix=".png"):
        for n in range(count):
            pixels = random.Random(n).randbytes(16 * 16 * 3)
            Image.frombytes("RGB", (16, 16), pixels).save(f"photos/{n}{suffix}")

    return make


@pytest.fixture
def models():
    odds = {"cat": 0.6, "dog": 0.3, "yes": 0.6, "no": 0.3}
    return {"llm": ScriptedModel(odds), "vision": ScriptedModel(odds), "matcher": ColourMatcher()}


@pytest.fixture
def run(models):
    """Labels the input afresh, and opens the results with the table of corrections."""

    def label(source="photos", labels=("cat", "dog"), question=None, table="corrections.csv"):
        rows = Source(Path(source), None, [question] if question else [], labels)
        write_results([Path("results.jsonl")], Wordsight(**models).run(rows))
        return Review.open(Path("results.jsonl"), Path(table))

    return label
