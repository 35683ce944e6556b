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
from wordsight.files.images import content_hash
from wordsight.files.tables.reading import Row, open_table, plain_name
from wordsight.files.tables.rows import as_text
from wordsight.records import Item

_SIDES = (("image", "description"), ("image2", "description2"))


@dataclass(frozen=True, slots=True)
class _Entry:
    name: str  # as written
    path: str  # absolute
    words: str
    sha256: str | None  # of the image that was described, where `describe` recorded it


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
        found: dict[str, Any] = {}
        for image_field, words_field in _SIDES:
            image = getattr(item, image_field)
            if isinstance(image, Path) and getattr(item, words_field) is None:
                name = item.image_name if image_field == "image" else None
                found[words_field] = self._words(image, _tidy(name or image.name))
        return replace(item, **found) if any(found.values()) else item

    def _words(self, image: Path, name: str) -> str | None:
        path = _tidy(str(image.absolute()))
        entries = self._fitting(path, name)
        # Where the content is known it settles the matter, whatever the names say.
        expected = [
            entry.sha256 or (_hash(entry.path) if entry.path != path else None) for entry in entries
        ]
        if any(expected) and (actual := _hash(str(image))):
            if actual in expected:
                return entries[expected.index(actual)].words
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
        return entry.words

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


def _read_entries(path: Path) -> Iterable[_Entry]:
    table = open_table(path, _SIDES[0])
    if not set(_SIDES[0]) <= set(map(plain_name, table.columns)):
        listed = ", ".join(table.columns) or "none"
        raise UsageError(f"{path} needs the columns image and description; it has {listed}")
    folder = _tidy(str(path.absolute().parent))
    for row in table.rows():
        yield from _entries({plain_name(name): cell for name, cell in row.items()}, folder)


def _entries(row: Row, folder: str) -> Iterator[_Entry]:
    trace = row["trace"] if isinstance(row.get("trace"), dict) else {}
    seen = trace.get("images") or ()
    for side, (image_column, words_column) in enumerate(_SIDES):
        name, words = as_text(row.get(image_column)), as_text(row.get(words_column))
        words = words or " ".join(
            each["text"] for each in trace.get("observations", ()) if side and each["image"] == side
        )
        if name and words:
            known = seen[side] if side < len(seen) else {}
            name = _tidy(name)
            path = known.get("path") or os.path.join(folder, name)  # noqa: PTH118 (for speed)
            yield _Entry(name, _tidy(path), words, known.get("sha256"))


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
