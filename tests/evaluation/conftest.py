"""Small benchmarks in their official layouts, and the command line over scripted models."""

import json
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scripted import ColourMatcher, ScriptedModel

from wordsight.api import Wordsight
from wordsight.cli.main import run


class HashEmbedder:
    name = identity = "hash"

    def embed(self, texts):
        angles = np.array([zlib.crc32(text.encode()) for text in texts])
        return np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)


@pytest.fixture
def llm(monkeypatch):
    """Set `llm.script` before running a command."""
    model, vision = ScriptedModel(), ScriptedModel({"a scene": 0.5})
    models = {
        "llm": model,
        "vision": vision,
        "embedder": HashEmbedder(),
        "matcher": ColourMatcher(),
    }
    build = Wordsight.__init__
    monkeypatch.setattr(Wordsight, "__init__", lambda self, **given: build(self, **given | models))
    return model


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys, llm):
    monkeypatch.chdir(tmp_path)

    def command(line):
        status = run(line.split())
        out, err = capsys.readouterr()
        summary = json.loads(out) if "--json" in line and out else None
        return SimpleNamespace(status=status, out=out, err=err, json=summary)

    return command


@pytest.fixture
def put(tmp_path):
    """Write text, bytes, JSON or (for a list in .jsonl) JSON Lines; with no content, an image."""

    def write(name, content=None):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            Image.new("RGB", (8, 8), zlib.crc32(name.encode()) % 2**24).save(path, "PNG")
        elif isinstance(content, bytes):
            path.write_bytes(content)
        elif isinstance(content, str):
            path.write_text(content, encoding="utf-8")
        elif path.suffix == ".jsonl":
            path.write_text("".join(json.dumps(row) + "\n" for row in content))
        else:
            path.write_text(json.dumps(content))
        return path

    return write


@pytest.fixture
def rows_of(tmp_path):
    return lambda name: [json.loads(line) for line in (tmp_path / name).read_text().splitlines()]


@pytest.fixture
def put_vqa(put):
    """`rows` are (image id, answer, raw answer). Question ids count from 1."""

    def write(folder, rows, subset="val2014", prefix=""):
        questions, notes = [], []
        for number, (image, answer, raw) in enumerate(rows, 1):
            ids = {"question_id": number + 100 * (subset == "train2014"), "image_id": image}
            questions.append(ids | {"question": f"Question {ids['question_id']}?"})
            given = {"answer": answer} | ({"raw_answer": raw} if raw else {})
            kind = "number" if answer.isdigit() else "other"
            notes.append(ids | {"answer_type": kind, "answers": [given] * 10})
            put(f"{folder}/{subset}/COCO_{subset}_{image:012d}.jpg")
        put(
            f"{folder}/q/{prefix}OpenEnded_mscoco_{subset}_questions.json", {"questions": questions}
        )
        if "test" not in subset:
            put(f"{folder}/{prefix}mscoco_{subset}_annotations.json", {"annotations": notes})

    return write
