from pathlib import Path

import pytest
from PIL import Image

from wordsight.files.images import content_hash
from wordsight.records import Result, SeenImage, Trace


@pytest.fixture
def photo(tmp_path, monkeypatch):
    """Gives the result of labelling photos/NAME, which is made the first time."""
    monkeypatch.chdir(tmp_path)
    hashes = {}

    def labelled(name, answer, choices=("cat", "dog"), **fields):
        path = Path("photos", name).absolute()
        if name not in hashes:
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("RGB", (4, 4), (len(hashes), 0, 0)).save(path, "PNG")
            hashes[name] = content_hash(path)
        trace = Trace(images=(SeenImage(str(path), hashes[name]),), choices=tuple(choices))
        return Result(name, name, "ok", answer=answer, confidence=0.9, trace=trace, **fields)

    return labelled
