import pytest
from PIL import Image
from scripted import ColourMatcher

from wordsight import Item, Wordsight
from wordsight.web import batcher


def test_an_answer_does_not_depend_on_the_requests_beside_it(monkeypatch):
    monkeypatch.setattr(batcher, "LINGER_SECONDS", 0.2)
    sight = Wordsight(matcher=ColourMatcher(), effort="low")
    photos = [Image.new("RGB", (8, 8), (100 + 2 * n, 0, 130)) for n in range(30)]
    items = [Item(str(n), photo, choices=("red", "blue")) for n, photo in enumerate(photos)]
    futures = list(map(batcher.Batcher(sight).submit, items))
    together = [future.result().confidence for future in futures]
    assert together == pytest.approx([next(sight.run([item])).confidence for item in items])
