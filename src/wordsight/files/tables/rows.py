"""One row of a table, or one mapping from Python, as an `Item`."""

import ast
import math
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from wordsight.errors import UsageError
from wordsight.files.tables.reading import plain_name
from wordsight.records import ImageSource, Item

ROLES = ("id", "image", "image2", "question", "text", "choices", "description", "description2")
SHOWN_IN_RESULT = ("id", "image", "question")


def item_from_row(row: Mapping[str, Any], number: int) -> Item:
    """Relative paths start from the working folder. `number` is the id of a row that has none."""
    if not hasattr(row, "items"):
        raise UsageError(f'row {number} must be a mapping, such as {{"image": "a.jpg"}}')
    row = dict(row.items())
    roles = {plain_name(name): name for name in row if plain_name(name) in ROLES}
    return build_item(row, str(number), roles, Path.cwd())


def build_item(
    row: Mapping[str, Any], default_id: str, roles: Mapping[str, str], root: Path
) -> Item:
    """`roles` names the column that plays each part."""
    cells = {role: row.get(column) for role, column in roles.items()}
    image, image_name = _image(cells.get("image"), root)
    choices = as_choices(cells.get("choices"))
    lone_choice = len(choices) == 1 and isinstance(cells["choices"], str)
    used_up = {
        column
        for role, column in roles.items()
        if (role in SHOWN_IN_RESULT and plain_name(column) == role)
        or (role.startswith("image") and not isinstance(cells[role], str | os.PathLike | None))
    }
    return Item(
        id=as_text(cells.get("id")) or default_id,
        image=image,
        image2=_image(cells.get("image2"), root)[0],
        image_name=image_name,
        question=as_text(cells.get("question")),
        text=as_text(cells.get("text")),
        choices=choices,
        description=as_text(cells.get("description")) or None,
        description2=as_text(cells.get("description2")) or None,
        columns={str(name): cell for name, cell in row.items() if name not in used_up},
        problem=f"write the choices as a|b|c, not {choices[0]!r}" if lone_choice else None,
    )


def as_text(cell: Any) -> str:
    """A blank cell is None, or NaN in a data frame; data frames also store 7 as 7.0."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(int(cell) if cell.is_integer() else cell)
    is_blank = cell is None or type(cell).__name__ == "NAType"  # pandas need not be installed
    return "" if is_blank else str(cell).strip()


def locate(name: str, root: Path) -> Path:
    """The absolute path of a file that may have been named on Windows."""
    path = root / os.path.expanduser(name)  # noqa: PTH111 (Path raises on a name like ~1.jpg)
    if "\\" in name and not os.path.exists(path):  # noqa: PTH110 (Path raises on a long name)
        return root / name.replace("\\", "/")
    return path


def _image(cell: Any, root: Path) -> "tuple[ImageSource | None, str | None]":
    if isinstance(cell, Mapping):  # how Hugging Face data sets keep images in Parquet
        image, _ = _image(cell.get("bytes") or cell.get("path"), root)
        return image, cell.get("path")
    if isinstance(cell, bytes | bytearray):
        return bytes(cell), None
    if hasattr(cell, "getbands"):  # a Pillow image
        return cell, None
    name = as_text(cell)
    return (locate(name, root), name) if name else (None, None)


def as_choices(cell: Any) -> tuple[str, ...]:
    if isinstance(cell, str) and cell.strip().startswith("[") and cell.strip().endswith("]"):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            cell = ast.literal_eval(cell.strip())  # a list, as pandas writes one into CSV
    if isinstance(cell, str) or not isinstance(cell, Iterable):
        cell = as_text(cell).split("|")
    return tuple(text for choice in cell if (text := as_text(choice)))


def folded(label: str) -> str:
    """The same whatever its case, and however its accents were stored."""
    return unicodedata.normalize("NFC", label.strip()).casefold()


def choice_named(written: str, choices: Sequence[str]) -> str | None:
    alike = (choice for choice in choices if folded(choice) == folded(written))
    return written if written in choices else next(alike, None)


def repeated(names: Iterable[str]) -> str | None:
    counts = Counter(map(folded, names))
    return next((name for name, count in counts.items() if count > 1), None)
