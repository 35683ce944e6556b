"""What makes two rows the same work, and two runs the same run."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from wordsight.errors import RowError
from wordsight.files.cache import cache_key
from wordsight.files.images import content_hash
from wordsight.files.templates import load_template
from wordsight.records import Example, ImageSource, Item
from wordsight.settings import Settings

REVISION = " revision"
_NO_BEARING_ON_ANSWERS = {
    "concurrency",
    "timeout",
    "max_requests",
    "max_tokens",
    "device",
    "ray",
    "workers",
}
_NO_BEARING_ON_DESCRIPTIONS = {"llm", "base_url", "embedder", "decode", "min_confidence"}
_CONTENT_FIELDS = [
    field.name
    for field in dataclasses.fields(Item)
    if field.name not in ("id", "image", "image2", "image_name", "columns")
]


def content_key(item: Item, hash_image: Callable[[ImageSource], str] = content_hash) -> str:
    """The same for rows with the same images and words, wherever they stand."""
    images = []
    for image in (item.image, item.image2):
        try:
            images.append(None if image is None else hash_image(image))
        except RowError:
            images.append(str(image) if isinstance(image, Path) else "unreadable")
    return cache_key(images, [getattr(item, name) for name in _CONTENT_FIELDS])


def run_setup(
    settings: Settings,
    identities: Mapping[str, str],
    examples: Iterable[Example] = (),
    task: str = "answer",
) -> dict[str, Any]:
    """Everything besides a row that decides its result. Files count by content, not by name."""
    ignored = _NO_BEARING_ON_ANSWERS | (_NO_BEARING_ON_DESCRIPTIONS if task != "answer" else set())
    setup = {"task": task, **settings.model_dump(mode="json", exclude=ignored)}
    solved = [(content_key(example.item), example.answer) for example in examples]
    setup["examples"] = cache_key(solved) if solved else None
    setup["descriptions"] = settings.descriptions and content_hash(settings.descriptions)
    setup["template"] = settings.template and cache_key(repr(load_template(settings.template)))
    return setup | {role + REVISION: cache_key(each) for role, each in identities.items()}


def difference(before: Mapping[str, Any], now: Mapping[str, Any]) -> str | None:
    """The first way in which two setups differ. A model that only one of them used is none."""
    for name, value in now.items():
        old = before.get(name, value if name.endswith(REVISION) else None)
        if old == value:
            continue
        if name == "questions" and old and set(old) <= set(value):
            continue  # adding a question loses no answer
        if name in ("examples", "descriptions", "questions", "labels", "variables"):
            return f"other {name}"
        if name == "template":
            return "another template"
        if name.endswith(REVISION):
            return f"another revision or precision of the {name.removesuffix(REVISION)} model"
        return f"{name} {old}, not {value}"
    return None
