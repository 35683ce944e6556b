"""Which corrections are about which rows: the same picture, text and question."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import chain
from pathlib import Path, PureWindowsPath

from wordsight.errors import RowError
from wordsight.files.corrections import (
    KEY,
    PIXEL_KEY,
    answer_in,
    first_version_key,
    plain_words,
    review_key,
    same_task,
    similar_labels,
)
from wordsight.files.images import content_hash
from wordsight.files.tables.reading import Row
from wordsight.files.tables.rows import as_text, choice_named, locate
from wordsight.render.thumbnails import ImageFinder
from wordsight.review.audit import PLACE
from wordsight.review.entries import Entry
from wordsight.review.pixels import pixel_hashes

_CLOCK_SLACK_SECONDS = 60  # a network drive keeps its own time


class Matching:
    def __init__(self, entries: Sequence[Entry], finder: ImageFinder | None, folder: Path) -> None:
        """`folder` is the table's. With no `finder`, no path in the results is opened."""
        self._entries, self._finder, self._folder = entries, finder, folder
        self._by_key: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._by_key[entry.key].append(entry)

    def about(self, rows: Sequence[Row]) -> list[list[Entry]]:
        """For each row of the table, the entries that it is about."""
        lost = [row for row in rows if as_text(row.get(KEY)) not in self._by_key]
        by_pixels = self._by_pixels([row for row in lost if row.get(PIXEL_KEY)])
        for row in lost:
            is_old = as_text(row.get("version")) == "1"
            key = self._upgraded_key(row) if is_old else None
            found = self._by_key.get(key or "") or by_pixels.get(as_text(row.get(PIXEL_KEY)))
            self._by_key[as_text(row.get(KEY))] = found or []  # so that it is sought only once
        return [
            [entry for entry in self._by_key[as_text(row.get(KEY))] if _fits(row, entry)]
            for row in rows
        ]

    def _by_pixels(self, lost: Sequence[Row]) -> dict[str, list[Entry]]:
        """Decoding every image would be slow: only a namesake or a newer file can be the one."""
        if not lost:
            return {}
        names = {_file_name(as_text(row.get("name"))) for row in lost}
        since = min(map(_saved_at, lost)) - _CLOCK_SLACK_SECONDS
        asked = {_asked(row) for row in lost}
        suspects = [
            entry
            for entry in chain.from_iterable(self._by_words.get(each, ()) for each in asked)
            if not self._finder or _file_name(entry.name or "") in names or _is_newer(entry, since)
        ]
        seen = {image for entry in suspects for image in entry.images}
        hashes = pixel_hashes(dict.fromkeys(image.sha256 for image in seen))
        if finder := self._finder:
            new = [image for image in seen if image.sha256 not in hashes]
            hashes |= pixel_hashes({image.sha256: finder.find_seen(image).path for image in new})
        found = defaultdict(list)
        for entry in suspects:
            pixels = [hashes.get(image.sha256, "") for image in entry.images]
            found[review_key(pixels, entry.question, entry.text)].append(entry)
        return found

    def _upgraded_key(self, row: Row) -> str | None:
        """A key of version 1 can only be tested, so each picture that it may name is tried."""
        alike = self._by_words.get(_asked(row), [])
        if not alike:
            return None
        own = self._by_id.get(as_text(row.get("id")), ())
        tries = chain(
            ((entry.subject, entry) for entry in own),
            [(self._files_named(row), alike[0])],
            ((entry.subject, entry) for entry in alike),
        )
        for subject, entry in tries:
            if first_version_key(row, subject, entry.question, entry.text) == row.get(KEY):
                return review_key(subject, entry.question, entry.text)
        return None

    def _files_named(self, row: Row) -> tuple[str, ...]:
        names = filter(None, (as_text(row.get(column)) for column in ("image", "image2")))
        with suppress(RowError):
            return tuple(content_hash(locate(name, self._folder)) for name in names)
        return ()

    @cached_property
    def _by_words(self) -> dict[tuple[str, str], list[Entry]]:
        groups = defaultdict(list)
        for entry in self._entries:
            groups[plain_words(entry.question), plain_words(entry.text)].append(entry)
        return groups

    @cached_property
    def _by_id(self) -> dict[str, list[Entry]]:
        groups = defaultdict(list)
        for entry in self._entries:
            groups[entry.id].append(entry)
        return groups


def answer_for(row: Row, entry: Entry) -> str | None:
    """The row's answer, if the entry allows it."""
    answer = answer_in(row)
    return choice_named(answer, entry.choices) if answer is not None and entry.choices else answer


def names_of(rows: Iterable[Row]) -> list[str]:
    """What a person would call these corrections."""
    return [
        f"{as_text(row.get('name')) or as_text(row.get('image')) or as_text(row.get('id'))} "
        f"({as_text(row.get('answer'))[:40]})"
        for row in rows
    ]


def _fits(row: Row, entry: Entry) -> bool:
    if answer_for(row, entry) is not None:
        return same_task(row, entry.choices)
    # A row of the audit sample stays in it, unanswered, even if its label is taken away.
    is_open = not (entry.choices or as_text(row.get("choices")))
    return bool(row.get(PLACE)) and (is_open or similar_labels(row, entry.choices))


def _asked(row: Row) -> tuple[str, str]:
    return plain_words(as_text(row.get("question"))), plain_words(as_text(row.get("text")))


def _file_name(name: str) -> str:
    return PureWindowsPath(name).name  # splits at either kind of slash


def _saved_at(row: Row) -> float:
    with suppress(ValueError):
        return datetime.fromisoformat(as_text(row.get("saved"))).timestamp()
    return 0.0


def _is_newer(entry: Entry, since: float) -> bool:
    """An image that is not where the run saw it may be anywhere, and of any age."""
    with suppress(OSError):
        stats = [Path(image.path).stat() for image in entry.images if image.path]
        return any(max(each.st_mtime, each.st_ctime) >= since for each in stats)
    return True
