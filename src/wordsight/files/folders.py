"""What folders hold: their images, in the same order on every run, and a file by its name."""

import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.files.text import loose_spelling
from wordsight.records import Example, Item

log = logging.getLogger(__name__)

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".gif", ".webp", ".avif", ".heic", ".heif"}
    | {".hif", ".tif", ".tiff", ".bmp", ".jp2", ".ppm", ".pgm", ".pbm", ".pnm", ".mpo"}
)
JOURNAL_MARK = ".wordsight"
MANIFEST = f"{JOURNAL_MARK}-export.json"  # in a folder that `export` filled
# Where macOS, Windows and NAS boxes keep resource forks, thumbnails, deleted files and snapshots.
_NOT_USER_FOLDERS = frozenset(
    {"__macosx", "@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot", "~snapshot"}
    | {"$recycle.bin", "recycler", "system volume information", "lost+found"}
)
_SPLITS = frozenset({"train", "training", "val", "valid", "validation", "dev", "test", "testing"})


def folder_items(root: Path, skipped: Counter[str]) -> Iterator[Item]:
    """`skipped` counts whatever is not an image, by kind."""
    return _walk(root.absolute(), "", skipped, frozenset())


def folder_examples(root: Path, id_prefix: str) -> list[Example]:
    """Each image, with the name of the subfolder of `root` that it is in as its answer."""
    examples, loose = [], 0
    for item in folder_items(root, Counter()):
        if item.problem:
            raise UsageError(item.problem)
        subfolder, _, rest = item.id.partition("/")
        if rest:
            label = unicodedata.normalize("NFC", subfolder.strip())
            examples.append(Example(replace(item, id=id_prefix + item.id), label))
        else:
            loose += 1
    if not examples:
        raise UsageError(
            f"{root} has no subfolders with images: it needs one for each label, "
            f"such as {root / 'cat'} and {root / 'dog'}"
        )
    if all(e.answer.casefold() in _SPLITS and e.item.id.count("/") > 1 for e in examples):
        raise UsageError(
            f"the subfolders of {root} are parts of a data set, not labels: "
            f"name one of them, such as {root / examples[-1].answer}"
        )
    if loose:
        log.warning("Leaving out the images of %s that are in no subfolder: %d.", root, loose)
    return examples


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
    if prefix and MANIFEST in names:  # or each photo would be counted again with its copy
        skipped["exported folder"] += 1
        return
    for name in names:
        path = folder / name
        if name.startswith(".") or name.casefold() in _NOT_USER_FOLDERS:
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


def on_disk(path: Path) -> Path | None:
    """As the disk spells it. macOS stores accents in its own way, and Windows ignores case."""
    if os.path.lexists(path):
        return path
    found = Path()
    for part in path.parts:
        name = part if os.path.lexists(found / part) else _only_name_like(part, found)
        if name is None:
            return None
        found /= name
    return found


def _only_name_like(name: str, folder: Path) -> str | None:
    name = unicodedata.normalize("NFC", name)
    with suppress(OSError):
        alike = _names_in(folder.absolute(), folder.stat().st_mtime_ns).get(
            loose_spelling(name), []
        )
        alike = [each for each in alike if unicodedata.normalize("NFC", each) == name] or alike
        return alike[0] if len(alike) == 1 else None
    return None


@lru_cache(maxsize=1024)
def _names_in(folder: Path, changed: int) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in os.listdir(folder):  # noqa: PTH208
        names.setdefault(loose_spelling(name), []).append(name)
    return names
