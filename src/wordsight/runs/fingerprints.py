"""What makes two rows the same work, and two runs the same run."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from wordsight import release
from wordsight.errors import RowError
from wordsight.files.cache import cache_key
from wordsight.files.images import content_hash
from wordsight.files.templates import load_template
from wordsight.records import Example, ImageSource, Item, Variable
from wordsight.settings import Settings, make_settings

REVISION = " revision"
_NO_BEARING_ON_ANSWERS = {
    "min_confidence",  # the flags are set anew
    "concurrency",
    "timeout",
    "max_requests",
    "max_tokens",
    "device",
    "ray",
    "workers",
}
_NO_BEARING_ON_DESCRIPTIONS = {"llm", "second_llm", "base_url", "embedder", "decode"}
_NOT_CONTENT = ("id", "image", "image2", "image_name", "urls", "columns")
# The fields of version 0.1.0. Later ones count only where they are set, so that old keys hold.
_FIRST_FIELDS = (
    *("question", "text", "choices", "description", "description2"),
    *("edited_description", "struck", "problem", "definitions"),
)
_LATER_FIELDS = [
    field.name
    for field in dataclasses.fields(Item)
    if field.name not in (*_NOT_CONTENT, *_FIRST_FIELDS)
]
# The journals of version 0.1.0 do not record its defaults.
_FIRST_DEFAULTS = {
    "vision": "HuggingFaceTB/SmolVLM-500M-Instruct",
    "llm": "google/flan-t5-large",
    "second_llm": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "embedder": "sentence-transformers/all-MiniLM-L6-v2",
    "object_detector": "facebook/detr-resnet-50",
    "shortlist": 50,
}


def content_key(item: Item, hash_image: Callable[[ImageSource], str] = content_hash) -> str:
    """The same for rows with the same images and words, wherever they stand."""
    images = []
    for image in (item.image, item.image2):
        try:
            images.append(None if image is None else hash_image(image))
        except RowError:
            images.append(str(image) if isinstance(image, Path) else "unreadable")
    later = [(name, value) for name in _LATER_FIELDS if (value := getattr(item, name))]
    return cache_key(images, [getattr(item, name) for name in _FIRST_FIELDS], *later)


def asked_of_rows(
    questions: Sequence[str] = (),
    labels: Sequence[str] = (),
    variables: Sequence[str | Variable] = (),
) -> dict[str, Any]:
    """The part of a run's setup that keeps one question's results from replacing another's."""
    written = [each if isinstance(each, str) else _variable_key(each) for each in variables]
    return {
        "questions": list(questions),
        "labels": sorted(labels),
        "variables": cache_key(written) if written else None,
    }


def _variable_key(variable: Variable) -> tuple[object, ...]:
    values = dataclasses.astuple(variable)
    return (*values[:5], *filter(None, values[5:]))  # version 0.1.0 had five fields


def run_setup(
    settings: Settings, examples: Iterable[Example] = (), task: str = "answer"
) -> dict[str, Any]:
    """What decides a result, besides its row and the models' revisions. Files count by content."""
    ignored = _NO_BEARING_ON_ANSWERS | (_NO_BEARING_ON_DESCRIPTIONS if task != "answer" else set())
    setup = {"task": task, **settings.model_dump(mode="json", exclude=ignored)}
    solved = [(content_key(example.item), example.answer) for example in examples]
    setup["examples"] = cache_key(solved) if solved else None
    setup["descriptions"] = settings.descriptions and content_hash(settings.descriptions)
    setup["template"] = settings.template and cache_key(repr(load_template(settings.template)))
    defaults = make_settings().model_dump(mode="json", exclude=ignored)
    return setup | {"release": release.VERSION, "defaults": defaults}


def revisions(identities: Mapping[str, str], task: str = "answer") -> dict[str, str]:
    """The part of a run's setup that grows as its models are found."""
    ignored = _NO_BEARING_ON_DESCRIPTIONS if task != "answer" else set()
    return {
        role + REVISION: cache_key(each) for role, each in identities.items() if role not in ignored
    }


def carried_over(before: Mapping[str, Any], now: Mapping[str, Any]) -> dict[str, Any]:
    """An earlier run's setup as this release reads it, so that an upgrade alone changes nothing.

    A setting that was at its default then, or did not exist, follows today's default.
    """
    if before.get("release") == now.get("release"):
        return dict(before)
    defaults = now.get("defaults", {})
    were = defaults | before.get("defaults", _FIRST_DEFAULTS)
    kept = {
        name: value
        for name, value in before.items()
        if not name.endswith(REVISION)  # a release converts its models anew
        and (name not in defaults or value != were[name] or value == now.get(name))
    }
    return {**defaults, **kept, "release": now.get("release"), "defaults": defaults}


def difference(before: Mapping[str, Any], now: Mapping[str, Any]) -> str | None:
    """The first way in which two setups differ. A model that only one of them used is none."""
    before, defaults = carried_over(before, now), now.get("defaults", {})
    for name, value in now.items():
        old = before.get(name, value if name.endswith(REVISION) else defaults.get(name))
        if old == value or name == "defaults":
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
