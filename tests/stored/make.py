"""Made the folder 0.1.0. Run it in an empty folder, with that release installed and its models."""

import json
import lzma
from pathlib import Path
from unittest.mock import patch

import torch
from PIL import Image
from wordsight.models.parsers import load_parser

from wordsight import pipeline
from wordsight.cli.main import run
from wordsight.models.pytorch import gru

CODEBOOK = """\
[[variables]]
name = "colour"
question = "What colour is the stripe?"
labels = { red = "as a tomato", green = "as grass", blue = "as the sky" }
column = "coded"

[[variables]]
name = "shape"
question = "What shape is this?"
"""
QUESTION = "What colour is the cat?"

for colour in ("red", "green", "blue"):
    image = Image.new("RGB", (32, 32), "white")
    image.paste(colour, (0, 8, 32, 24))
    image.save(f"{colour}.png")
Path("posts.csv").write_text(
    "image,coded,warnings,needs_review,colour_needs_review\n"
    "red.png,red,mine,ask again,later\ngreen.png,green,,,\nblue.png,,,,\n"
)
Path("known.csv").write_text("description,label\nA red stripe.,red\nA blue stripe.,blue\n")
Path("codebook.toml").write_text(CODEBOOK)
Path("template.txt").write_text("Photo: {image}\n{question} Choose from {labels}.\nAnswer:")

COMMANDS = {
    "described.jsonl": "describe posts.csv",
    "labelled.jsonl": "classify posts.csv --labels red,green,blue",
    "taught.csv": "classify posts.csv --labels red,blue --examples known.csv "
    "--template template.txt",
    "tagged.jsonl": "classify posts.csv --labels red,blue --multi",
    "coded.jsonl": "classify posts.csv --codebook codebook.toml",
    "blind.csv": "ask posts.csv What? --method blind",
    "evaluated.jsonl": "eval table --data posts.csv --column label=coded --folds 2",
}
for output, command in COMMANDS.items():
    assert run([*command.split(), "-o", output]) == 0


def interrupted_at_blue(items, answer=pipeline.answer, **others):
    if items[0].image_name == "blue.png":
        raise KeyboardInterrupt
    return answer(items, **others)


with (
    patch("wordsight.runs.windows.WINDOW_IMAGES", 2),
    patch("wordsight.pipeline.answer", interrupted_at_blue),
):
    assert run(["ask", "posts.csv", "What colour?", "-o", "interrupted.jsonl"]) == 3

parses = load_parser("built-in").parse([QUESTION, "Where is the dog?"] * 30)
model, _ = gru.train(parses, epochs=1, seed=0)
for weights in model.parameters():  # a short pattern, so that the file compresses
    pattern = (torch.arange(weights.numel()) % 17 - 8) / 100
    weights.data = pattern.reshape(weights.shape)
file = Path("fluency.safetensors")
gru.save(model, "built-in", file)
Path("fluency.safetensors.xz").write_bytes(lzma.compress(file.read_bytes()))
file.unlink()
expected = {"commands": COMMANDS, "fluency": {QUESTION: model.logprobs(parses[:1])[0]}}
Path("expected.json").write_text(json.dumps(expected, indent=2) + "\n")
