"""Label Studio's tasks with predictions, and the labelling interface that they fit."""

import json
import logging
import os
import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

from wordsight.export.labelled import Answer, Labelled, is_nested
from wordsight.export.names import Names
from wordsight.files.atomic import replacing
from wordsight.render.plain import one_line

log = logging.getLogger(__name__)

_IMAGES = ("image", "image2")


def interface_path(tasks: Path) -> Path:
    return tasks.with_suffix(".xml")


def write_tasks(rows: list[Labelled], path: Path) -> int:
    """A task for each image, with all its answers. Returns how many."""
    nested = is_nested(rows)
    subjects = defaultdict(list)
    for number, row in enumerate(rows):
        if row.images and all(image.path or row.url for image in row.images):
            subjects[(row.id, row.images) if nested else number].append(row)
    kept = [row for group in subjects.values() for row in group]
    controls = _controls([answer for row in kept for answer in row.answers], nested)
    root = _document_root(kept)
    tasks = [_task(group, controls, root) for group in subjects.values()]
    fields = {name for task in tasks for name, cell in task["data"].items() if cell}
    with replacing(path) as draft, replacing(interface_path(path)) as interface:
        draft.write_text(json.dumps(tasks, indent=1), encoding="utf-8")
        interface.write_bytes(_interface(kept, controls, fields))
    if root:
        log.info("Label Studio needs LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT=%s", root)
    return len(tasks)


def _controls(answers: list[Answer], nested: bool) -> dict[tuple[str, bool], str]:
    """Each variable's name in the interface. Label Studio's own templates use these defaults."""
    names, by_name = Names([*_IMAGES, "text"]), dict[tuple[str, bool], str]()
    controls = {}
    for variable, is_closed in dict.fromkeys(map(_kind, answers)):
        if (shared := (variable if nested else "", is_closed)) not in by_name:
            name = re.sub(r"\W+", "_", shared[0]).strip("_")[:60]
            by_name[shared] = names.new(name or ("choice" if is_closed else "answer"))
        controls[variable, is_closed] = by_name[shared]
    return controls


def _kind(answer: Answer) -> tuple[str, bool]:
    return answer.variable, bool(answer.choices)


def _document_root(rows: list[Labelled]) -> Path | None:
    """Label Studio serves files only from a folder below its root."""
    folders = {
        i.path.absolute().parent for row in rows if not row.url for i in row.images if i.path
    }
    return Path(os.path.commonpath(folders)).parent if folders else None


def _task(
    rows: list[Labelled], controls: dict[tuple[str, bool], str], root: Path | None
) -> dict[str, Any]:
    first = rows[0]
    data: dict[str, Any] = {"id": first.id, "text": first.text, "image": first.url}
    for name, image in zip(_IMAGES, first.images, strict=False):
        if image.path and root and image.path.absolute().is_relative_to(root):
            inside = image.path.absolute().relative_to(root).as_posix()
            data[name] = data.get(name) or f"/data/local-files/?d={quote(os.fsencode(inside))}"
    answers = [answer for row in rows for answer in row.answers]
    data["question"] = answers[0].variable if len(answers) == 1 else ""
    data["needs_review"] = any(row.needs_review for row in rows)
    result = [_region(each, controls[_kind(each)]) for each in answers if each.labels]
    prediction: dict[str, Any] = {"model_version": "wordsight", "result": result}
    if known := [each.confidence for each in answers if each.confidence is not None]:
        prediction["score"] = min(known)
    task = {"data": data, "predictions": [prediction] if result else []}
    is_done = all(row.reviewed for row in rows)
    return task | ({"annotations": [{"result": result}]} if is_done else {})


def _region(answer: Answer, control: str) -> dict[str, Any]:
    kind, field = ("choices", "choices") if answer.choices else ("textarea", "text")
    labels = list(map(one_line, answer.labels))
    return {"from_name": control, "to_name": "image", "type": kind, "value": {field: labels}}


def _interface(
    rows: list[Labelled], controls: dict[tuple[str, bool], str], fields: set[str]
) -> bytes:
    view = ElementTree.Element("View")
    for name in _IMAGES:
        if name in fields:
            ElementTree.SubElement(view, "Image", name=name, value=f"${name}")
    if "text" in fields:
        ElementTree.SubElement(view, "Text", name="text", value="$text")
    if "question" in fields:
        ElementTree.SubElement(view, "Header", value="$question")
    by_control = defaultdict(list)
    for row in rows:
        for answer in row.answers:
            by_control[controls[_kind(answer)]].append(answer)
    for name, answers in by_control.items():
        if len(by_control) > 1:
            ElementTree.SubElement(view, "Header", value=one_line(answers[0].variable or name))
        if not answers[0].choices:
            ElementTree.SubElement(view, "TextArea", name=name, toName="image", editable="true")
            continue
        how = "multiple" if answers[0].is_multiple else "single"
        control = ElementTree.SubElement(view, "Choices", name=name, toName="image", choice=how)
        offered = dict.fromkeys(answer.choices for answer in answers)
        for label in dict.fromkeys(label for choices in offered for label in choices):
            ElementTree.SubElement(control, "Choice", value=one_line(label))
    ElementTree.indent(view)
    return ElementTree.tostring(view)
