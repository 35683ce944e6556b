"""Ready-made words for images, found by path or by a trailing part of it."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from wordsight.errors import RowError, UsageError
from wordsight.files.downloads import download_path, is_url
from wordsight.files.images import content_hash
from wordsight.files.tables.reading import Row, holds_results, open_table, plain_name
from wordsight.files.tables.rows import as_choices, as_text
from wordsight.files.text import shortened
from wordsight.records import Item

_SIDES = (("image", "description"), ("image2", "description2"))


@dataclass(frozen=True, slots=True)
class _Entry:
    name: str  # as written
    path: str  # absolute
    words: str
    sha256: str | None  # of the image that was described, where `describe` recorded it
    warnings: tuple[str, ...]  # that came with the words


class Descriptions:
    """An image with no entry, or one that has changed since it was described, is left as it is."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._by_path: dict[str, _Entry] = {}
        self._by_name: dict[str, list[_Entry]] = {}
        self._taken_by: dict[str, str] = {}
        for entry in _read_entries(path):
            known = self._by_path.setdefault(entry.path, entry)
            if known is entry:
                self._by_name.setdefault(entry.name, []).append(entry)
            elif known.words != entry.words:
                raise UsageError(f"{path} has two different descriptions of {entry.name}")

    def apply(self, item: Item) -> Item:
        for image_field, words_field in _SIDES:
            image = getattr(item, image_field)
            if isinstance(image, Path) and getattr(item, words_field) is None:
                name = item.image_name if image_field == "image" else None
                if entry := self._entry(image, _tidy(name or image.name)):
                    words: dict[str, Any] = {words_field: entry.words}
                    item = replace(item, warnings=item.warnings + entry.warnings, **words)
        return item

    def _entry(self, image: Path, name: str) -> _Entry | None:
        path = _tidy(str(image.absolute()))
        entries = self._fitting(path, name)
        # Where the content is known it settles the matter, whatever the names say.
        expected = [
            entry.sha256 or (_hash(entry.path) if entry.path != path else None) for entry in entries
        ]
        if any(expected) and (actual := _hash(str(image))):
            if actual in expected:
                return entries[expected.index(actual)]
            entries = [entry for entry, sha in zip(entries, expected, strict=True) if not sha]
        if not entries:
            return None
        entry, *others = entries
        if others:
            raise UsageError(f"{self.path}: both {entry.name} and {others[0].name} fit {image}")
        if (rival := self._taken_by.setdefault(entry.path, path)) != path:
            raise UsageError(
                f"{self.path}: {entry.name} fits both {rival} and {path}; give more of its path"
            )
        return entry

    def _fitting(self, path: str, name: str) -> list[_Entry]:
        if path in self._by_path:
            return [self._by_path[path]]
        for tail in _tails(path):
            if tail in self._by_name:
                return self._by_name[tail]
        # The entries may be the longer paths, as when they were written on another machine.
        for tail in _tails(path):
            if len(tail) >= len(name) and tail in self._by_tail:
                return self._by_tail[tail]
        return []

    @cached_property
    def _by_tail(self) -> dict[str, list[_Entry]]:
        index = defaultdict(list)
        for entry in self._by_path.values():
            for tail in _tails(entry.name):
                index[tail].append(entry)
        return dict(index)


def as_described(item: Item, row: Row) -> Item:
    """A row that `describe` wrote, given as input. Words of a photo since replaced are dropped."""
    if item.description is None:
        return item
    path, sha256 = _recorded(row, 0)
    files = [str(item.image)] * isinstance(item.image, Path) + [path] * bool(path)
    hashes = {file: actual for file in files if sha256 and (actual := _hash(file))}
    if hashes and sha256 not in hashes.values():
        return replace(item, image=Path(next(reversed(hashes))), description=None)
    return replace(item, warnings=item.warnings + as_choices(row.get("warnings")))


def _recorded(row: Row, side: int) -> tuple[str, str]:
    """The path and the hash of the image that was described, each blank if it is not known."""
    seen = _trace(row).get("images") or [{}]
    known = seen[side] if side < len(seen) else {}
    if not (side or known):
        known = {"path": row.get("image_path"), "sha256": row.get("image_sha256")}
    return as_text(known.get("path")), as_text(known.get("sha256"))


def _trace(row: Row) -> Row:
    trace = row.get("trace")
    return trace if isinstance(trace, dict) else {}


def _read_entries(path: Path) -> Iterable[_Entry]:
    table = open_table(path, _SIDES[0])
    if not set(_SIDES[0]) <= set(map(plain_name, table.columns)):
        listed = shortened(", ".join(table.columns), 400) or "none"
        raise UsageError(f"{path} needs the columns image and description; it has {listed}")
    folder = _tidy(str(path.absolute().parent))
    for row in table.rows():
        yield from _entries({plain_name(name): cell for name, cell in row.items()}, folder)


def _entries(row: Row, folder: str) -> Iterator[_Entry]:
    trace = _trace(row)
    warnings = as_choices(row.get("warnings")) if holds_results(row) else ()
    for side, (image_column, words_column) in enumerate(_SIDES):
        name, words = as_text(row.get(image_column)), as_text(row.get(words_column))
        words = words or " ".join(
            each["text"] for each in trace.get("observations", ()) if side and each["image"] == side
        )
        if name and words:
            path, sha256 = _recorded(row, side)
            if is_url(name):
                path = str(download_path(name))
            path = path or os.path.join(folder, _tidy(name))  # noqa: PTH118 (for speed)
            yield _Entry(_tidy(name), _tidy(path), words, sha256 or None, warnings)


def _tidy(path: str) -> str:
    """One spelling for a path that was written on Windows, macOS or Linux."""
    tidy = os.path.normpath(path.replace("\\", "/")).replace("\\", "/")
    return unicodedata.normalize("NFC", tidy)


def _tails(path: str) -> Iterator[str]:
    """Longest first."""
    while path:
        yield path
        path = path.partition("/")[2]


def _hash(path: str) -> str | None:
    try:
        return content_hash(Path(path)) if os.path.isfile(path) else None  # noqa: PTH113
    except RowError:
        return None
