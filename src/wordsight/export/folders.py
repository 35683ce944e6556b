"""Copies of the images, in a subfolder for each label.

A hidden list of the copies tells a later export which files are its own to move or remove.
"""

import logging
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Literal

from filelock import FileLock
from PIL import Image
from pydantic import BaseModel, ValidationError

from wordsight.errors import RowError, UsageError
from wordsight.export.labelled import Labelled, Located, is_nested
from wordsight.export.names import Names, folder_names, listed, safe_name
from wordsight.files.atomic import replacing
from wordsight.files.folders import IMAGE_SUFFIXES, MANIFEST
from wordsight.files.images import content_hash
from wordsight.files.tables.rows import folded
from wordsight.records import SeenImage

log = logging.getLogger(__name__)


class _Manifest(BaseModel):
    version: Literal[1] = 1
    copies: dict[str, str] = {}  # each one's SHA-256, by its path inside the folder


@dataclass(frozen=True, slots=True)
class _Wanted:
    folder: str
    image: Located


def write_folders(rows: list[Labelled], root: Path) -> int:
    """Returns how many copies the rows now have there."""
    root = root.resolve()
    wanted = _wanted(rows, root)
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / f"{MANIFEST}.lock"):
        earlier = _earlier_copies(root)
        plan = _plan(wanted, earlier, root)
        # Listed before they exist, so that a stopped export leaves no copy unaccounted for.
        copies = earlier | {name: image.seen.sha256 for name, image in plan.items()}
        _save(root, copies)
        new = [(i.path, root / name) for name, i in plan.items() if i.path and name not in earlier]
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda pair: _copy(*pair), new))
        for name in _stale(rows, earlier, plan):
            _remove(root, name, copies.pop(name))
        _save(root, copies)
    if others := len(copies) - len(plan):
        log.warning("Copies from earlier exports that stay in %s: %d.", root, others)
    return len(plan)


def check_folder(rows: list[Labelled], root: Path) -> None:
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is a file: --folders needs a folder")
    inside = root.resolve()
    for path in {image.path for row in rows for image in row.images if image.path}:
        if any(place.resolve().is_relative_to(inside) for place in (path.parent, path)):
            raise UsageError(f"{root} holds the originals, such as {path}: name another folder")


def _wanted(rows: list[Labelled], root: Path) -> list[_Wanted]:
    answers = [answer for row in rows for answer in row.answers]
    offered = (label for choices in {answer.choices for answer in answers} for label in choices)
    given = dict.fromkeys(label for answer in answers for label in answer.labels)
    names = folder_names([*offered, *given])
    if changed := [label for label in given if folded(names[folded(label)]) != folded(label)]:
        example = f"{changed[0]!r} in {names[folded(changed[0])]!r}"
        log.warning("Labels whose folders have other names: %d, such as %s.", len(changed), example)
    outer = folder_names(answer.variable for answer in answers) if is_nested(rows) else {}
    wanted: dict[_Wanted, None] = {}
    places: dict[tuple[str, ...], str] = {}
    for row in rows:
        for answer in row.answers:
            above = [outer[folded(answer.variable)]] if outer else []
            for label in answer.labels:
                if (parts := (*above, names[folded(label)])) not in places:
                    places[parts] = _subfolder(root, parts)
                wanted |= dict.fromkeys(_Wanted(places[parts], image) for image in row.images)
    return list(wanted)


def _subfolder(root: Path, parts: Iterable[str]) -> str:
    """One that is there already, in whatever case, is used."""
    path = root
    for part in parts:
        alike = (name for name in listed(path) if folded(name) == folded(part))
        path /= part if os.path.lexists(path / part) else next(alike, part)
        if path.is_symlink() or path.is_file():
            raise UsageError(f"{path} is a file or a link, where a label's folder must go")
    return path.relative_to(root).as_posix()


def _earlier_copies(root: Path) -> dict[str, str]:
    """Those that are still there. A name that leads out of the folder is not believed."""
    if not (root / MANIFEST).exists():
        return {}
    try:
        copies = _Manifest.model_validate_json((root / MANIFEST).read_bytes()).copies
    except ValidationError as error:
        raise UsageError(
            f"{root / MANIFEST} is damaged, or from a later wordsight: name a new folder"
        ) from error
    return {
        name: content
        for name, content in copies.items()
        if (path := root / name).is_file() and path.resolve() == path and root in path.parents
    }


def _plan(wanted: list[_Wanted], earlier: dict[str, str], root: Path) -> dict[str, Located]:
    """Each copy by its path. Where an original is gone, an earlier copy stands in for it."""
    anywhere, in_folder = defaultdict(list), defaultdict(list)
    for name, content in reversed(earlier.items()):
        anywhere[content].append(root / name)
        in_folder[name.rpartition("/")[0], content].append(name)
    folders = {folder: Names(listed(root / folder)) for folder in {w.folder for w in wanted}}
    plan = {}
    for each in wanted:
        seen = each.image.seen
        intact = (path for path in anywhere[seen.sha256] if _is(path, seen.sha256))
        if in_place := in_folder[each.folder, seen.sha256]:
            plan[in_place.pop()] = each.image
        elif source := each.image.path or next(intact, None):
            name = folders[each.folder].new(*_file_name(seen, source))
            plan[f"{each.folder}/{name}"] = Located(seen, source)
    return plan


def _stale(rows: list[Labelled], earlier: dict[str, str], plan: dict[str, Located]) -> list[str]:
    """Copies of these images that are no longer wanted, and are not the last of their picture."""
    safe = {image.seen.sha256 for row in rows for image in row.images if image.path}
    safe |= {image.seen.sha256 for image in plan.values()}
    return [name for name, content in earlier.items() if name not in plan and content in safe]


def _file_name(seen: SeenImage, source: Path) -> tuple[str, str]:
    name = PureWindowsPath(seen.path or source.name)  # splits at either kind of slash
    if name.suffix.lower() in IMAGE_SUFFIXES:
        return safe_name(name.stem), name.suffix
    with Image.open(source) as image:  # without an extension, readers would pass it by
        return safe_name(name.name), f".{image.format}".lower()


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as draft:
        shutil.copyfile(source, draft)
        status = source.stat()
        os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))


def _remove(root: Path, name: str, content: str) -> None:
    path = root / name
    if not _is(path, content):
        log.warning("%s now has another label, but stays: it has been edited.", path)
        return
    path.unlink()
    with suppress(OSError):  # an empty folder would be read as a label
        for parent in path.parents[: name.count("/")]:
            parent.rmdir()


def _is(path: Path, content: str) -> bool:
    with suppress(RowError):
        return content_hash(path) == content
    return False


def _save(root: Path, copies: dict[str, str]) -> None:
    with replacing(root / MANIFEST) as draft:
        draft.write_text(_Manifest(copies=copies).model_dump_json(), encoding="utf-8")
