"""Seeded inputs for the speed benchmark. Nothing was tuned on them."""

import itertools
import json
import random
from pathlib import Path

from PIL import Image

QUESTIONS = [
    "What is the main object?",
    "Where was this photo taken?",
    "What is the object in the middle made of?",
    "What time of day is it?",
    "What would a person most likely do here?",
    "What colour stands out the most?",
    "How many people can be seen?",
    "Which season is it likely to be?",
    "What kind of job has to do with this scene?",
    "Why might someone have taken this picture?",
]
_WHO = ["a young woman", "two old men", "a brown dog", "a small child", "a group of tourists"]
_DOING = ["standing next to", "looking at", "walking past", "sitting in front of", "waiting by"]
_WHAT = ["a red double decker bus", "a wooden table", "a fruit stand", "a fishing boat"]
_WHERE = ["on a rainy street", "in a crowded market", "at the beach", "in a park at night"]
_ASKED = ["What color is", "What is the name of", "What is the purpose of", "Who would use"]
_THINGS = ["largest object", "smallest object", "nearest thing", "brightest thing", "oldest item"]
_PLACES = ["on the left", "on the right", "in the middle", "at the back", "at the top", "in front"]


def saved(rows: list[dict], path: Path) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def pointing_questions() -> list[str]:
    questions = [f"{a} the {t} {p}?" for a, t, p in itertools.product(_ASKED, _THINGS, _PLACES)]
    return random.Random(0).sample(questions, len(questions))


def photos(source: Path, count: int, folder: Path) -> list[str]:
    """Distinct crops of the photos in `source`, so that no cache can recognise one."""
    chance = random.Random(count)
    folder.mkdir()
    originals = itertools.cycle(sorted(source.glob("*.jpg")))
    for n in range(count):
        image = Image.open(next(originals))
        left, top, right, bottom = (chance.randint(0, min(image.size) // 8) for _ in range(4))
        box = (left, top, image.width - right, image.height - bottom)
        image.crop(box).save(folder / f"{n:04}.jpg", quality=90)
    return [str(path) for path in sorted(folder.iterdir())]


def asked(images: list[str], each: int) -> list[dict]:
    questions = itertools.cycle(QUESTIONS)
    return [{"image": image, "question": next(questions)} for image in images for _ in range(each)]


def scenes() -> list[str]:
    sentences = [" ".join(parts) for parts in itertools.product(_WHO, _DOING, _WHAT, _WHERE)]
    return random.Random(0).sample(sentences, len(sentences))


def text_prompts(count: int) -> list[dict]:
    pairs = random.Random(0).sample(list(itertools.product(scenes(), QUESTIONS)), count)
    return [{"description": f"A photo of {scene}.", "question": q} for scene, q in pairs]


def real_prompts(folder: Path, count: int) -> list[dict]:
    """The last of A-OKVQA's training questions, each with its image's caption."""
    lines = (folder / "descriptions.jsonl").read_text().splitlines()
    captions = {row["image"]: row["description"] for row in map(json.loads, lines)}
    return [
        {"description": captions[f"{each['image_id']:012}.jpg"], "question": each["question"]}
        for each in json.loads((folder / "aokvqa_v1p0_train.json").read_text())[-count:]
    ]


def shared_prefix() -> list[dict]:
    """Six questions about one description of about 1,000 tokens."""
    description = " ".join(f"There is {scene}." for scene in scenes()[:58])
    return [{"description": description, "question": question} for question in QUESTIONS[:6]]
