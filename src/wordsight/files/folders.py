"""The images in a folder, in an order that is the same on every run."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from wordsight.records import Item

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".gif", ".webp", ".avif", ".heic", ".heif"}
    | {".hif", ".tif", ".tiff", ".bmp", ".jp2", ".ppm", ".pgm", ".pbm", ".pnm", ".mpo"}
)
JOURNAL_MARK = ".wordsight"
_NOT_USER_FOLDERS = ("__MACOSX", "@eaDir")  # resource forks and thumbnails


def folder_items(root: Path, skipped: Counter[str]) -> Iterator[Item]:
    """`skipped` counts whatever is not an image, by kind."""
    return _walk(root.absolute(), "", skipped, frozenset())


def _walk(
    folder: Path, prefix: str, skipped: Counter[str], parents: frozenset[Path]
) -> Iterator[Item]:
    if (real := folder.resolve()) in parents:  # a link back to a folder above
        return
    try:
        names = sorted(os.listdir(folder), key=_natural_order)  # noqa: PTH208
    except OSError as error:
        yield Item(id=prefix or ".", problem=f"cannot read {folder}: {error.strerror}")
        return
    for name in names:
        path = folder / name
        if name.startswith(".") or name in _NOT_USER_FOLDERS:
            if JOURNAL_MARK not in name:
                skipped["hidden"] += 1
        elif os.path.isdir(path):  # noqa: PTH112 (Path raises without permission)
            yield from _walk(path, f"{prefix}{name}/", skipped, parents | {real})
        elif path.suffix.lower() in IMAGE_SUFFIXES:
            yield Item(id=prefix + name, image=path, image_name=prefix + name)
        else:
            skipped[path.suffix.lower() or "no extension"] += 1


def _natural_order(name: str) -> str:
    """2.jpg comes before 10.jpg, as in a file manager."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) + "\0" + name
