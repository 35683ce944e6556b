"""One row of a table, or one mapping from Python, as an `Item`."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from wordsight.errors import UsageError
from wordsight.files.downloads import download_path, is_url
from wordsight.files.folders import on_disk
from wordsight.files.tables.cells import Link, as_list
from wordsight.files.tables.cells import as_text as as_text
from wordsight.files.tables.grid import plain_name
from wordsight.files.text import loose_spelling, shortened
from wordsight.records import ImageSource, Item

ROLES = ("id", "image", "image2", "question", "text", "choices", "description", "description2")
SHOWN_IN_RESULT = ("id", "image", "question")
_QUOTED = re.compile("\"(.+)\"|'(.+)'|\u201c(.+)\u201d")  # as "Copy as path" gives one
_LONGEST_PATH = 4096


class _ImageCell(NamedTuple):
    source: "ImageSource | None" = None
    name: str | None = None
    url: str | None = None


def build_item(
    row: Mapping[str, Any], default_id: str, roles: Mapping[str, str], root: Path
) -> Item:
    """`roles` names the column that plays each part."""
    cells = {role: row.get(column) for role, column in roles.items()}
    images = [_image(cell, root) for cell in (*_listed(cells.get("image")), cells.get("image2"))]
    left, right = images[:2]
    descriptions = as_text(cells.get("description")), as_text(cells.get("description2"))
    choices = as_choices(cells.get("choices"))
    problem = None
    if (count := sum(image.source is not None for image in images)) > 2:
        problem = f"the row has {count} images; it may have one or a pair"
    elif len(choices) == 1 and isinstance(cells["choices"], str):
        problem = f"write the choices as a|b|c, not {shortened(choices[0])!r}"
    used_up = {
        column
        for role, column in roles.items()
        if (role in SHOWN_IN_RESULT and plain_name(column) == role)
        or (role.startswith("image") and not isinstance(cells[role], str | os.PathLike | None))
    }
    return Item(
        id=as_text(cells.get("id")) or default_id,
        image=left.source,
        image2=right.source,
        image_name=left.name,
        urls=tuple(image.url for image in (left, right) if image.url),
        question=as_text(cells.get("question")),
        text=as_text(cells.get("text")),
        choices=choices,
        description=descriptions[0] or None,
        description2=descriptions[1] or None,
        columns={str(name): cell for name, cell in row.items() if name not in used_up},
        problem=problem,
        warnings=tuple(
            f"The {role} cell is blank, so no image was seen for it."
            for role, image, words in zip(("image", "image2"), images, descriptions, strict=False)
            if role in roles and image.source is None and not words
        ),
    )


def locate(name: str, root: Path) -> Path:
    """The absolute path of a file that may have been named on another system, or as a link."""
    spellings = [name]
    if quoted := _QUOTED.fullmatch(name):
        spellings.append(name := quoted[quoted.lastindex or 0])
    if link := re.match(r"file:(?://(?:localhost)?(?=/))?(?:/(?=[a-z]:))?", name, re.IGNORECASE):
        spellings.append(name := unquote(name[link.end() :]))
    if "\\" in name:
        spellings.append(name.replace("\\", "/"))
    # Path's own expanduser raises on a name like ~1.jpg.
    paths = [root / os.path.expanduser(each) for each in spellings]  # noqa: PTH111
    return next(filter(None, map(on_disk, paths)), paths[-1])


def _listed(cell: Any) -> list[Any]:
    """Data sets for chat models keep a row's images in a list."""
    listed = None if _is_pixel_array(cell) else as_list(cell)
    return [cell] if listed is None else listed or [None]


def _is_pixel_array(cell: Any) -> bool:
    return getattr(cell, "ndim", 0) > 1


def _image(cell: Any, root: Path) -> _ImageCell:
    if isinstance(cell, Mapping):  # how Hugging Face data sets keep images in Parquet
        image = _image(cell.get("bytes") or cell.get("path"), root)
        return image._replace(name=cell.get("path"))
    if isinstance(cell, bytes | bytearray):
        return _ImageCell(bytes(cell) or None)
    if hasattr(cell, "getbands"):  # a Pillow image
        return _ImageCell(cell)
    if _is_pixel_array(cell):
        raise UsageError("an image cannot be an array: give PIL.Image.fromarray(array)")
    name = as_text(cell)
    if isinstance(cell, Link) and not (is_url(name) or on_disk(locate(name, root))):
        name = cell.target if ":/" in cell.target else unquote(cell.target)
    if is_url(name):
        return _ImageCell(download_path(name), name, name)
    if len(name) > _LONGEST_PATH:  # such as an image written out in base64
        name = shortened(name)
    return _ImageCell(locate(name, root), name) if name else _ImageCell()


def as_choices(cell: Any) -> tuple[str, ...]:
    listed = as_list(cell)
    choices = as_text(cell).split("|") if listed is None else listed
    return tuple(text for choice in choices if (text := as_text(choice)))


def as_answer(cell: Any) -> str:
    """Several labels, however they were listed, are `a|b`."""
    return "|".join(as_choices(cell)) if as_list(cell) else as_text(cell)


def folded(label: str) -> str:
    """The same whatever its case, accents' form and kind of spaces, and if 1 was saved as 1.0."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", loose_spelling(label))


def choice_named(written: str, choices: Sequence[str]) -> str | None:
    alike = (choice for choice in choices if folded(choice) == folded(written))
    return written if written in choices else next(alike, None)


def repeated(names: Iterable[str]) -> str | None:
    counts = Counter(map(folded, names))
    return next((name for name, count in counts.items() if count > 1), None)
