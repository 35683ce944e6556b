"""Find the images that a result is about, and make small copies of them."""

import base64
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from wordsight.errors import RowError
from wordsight.files.images import content_hash, decode
from wordsight.files.tables.rows import locate
from wordsight.records import ImageSource, Result, SeenImage

LARGE_SIDE = 640


@dataclass(frozen=True, slots=True)
class Figure:
    """An image's place on a card. Without a `url` or a `key`, the note stands in for it."""

    url: str | None = None
    key: str | None = None  # names a thumbnail that the page holds once for all its cards
    note: str = ""


@dataclass(frozen=True, slots=True)
class Found:
    path: Path | None
    note: str = ""


class ImageFinder:
    """A file counts as the image that the models saw only if its content is the same."""

    def __init__(self, root: Path | None = None, beside: Path | None = None) -> None:
        self._root = root
        self._folders = [folder.absolute() for folder in (root, beside) if folder]

    def find(self, result: Result) -> list[Found]:
        if result.trace.images or not result.image:
            return [self.find_seen(image) for image in result.trace.images]
        if self._root and os.path.isfile(path := locate(result.image, self._root)):  # noqa: PTH113
            return [Found(path, "No model saw this image")]
        return []

    def find_seen(self, image: SeenImage) -> Found:
        if image.path is None:
            return Found(None, "The image was given in memory")
        note = "The image was not found"
        for path in self._places(image.path):
            with suppress(RowError, OSError):
                if path.is_file():
                    if content_hash(path) == image.sha256:
                        return Found(path)
                    note = "The image has changed since the run"
        return Found(None, note)

    def _places(self, recorded: str) -> Iterator[Path]:
        yield Path(recorded)
        parts = PureWindowsPath(recorded).parts  # splits at either kind of slash
        for folder in self._folders:
            yield from (folder.joinpath(*parts[start:]) for start in range(1, len(parts)))


def thumbnail(source: ImageSource, side: int, quality: int = 70) -> bytes:
    """As WebP, which any browser shows."""
    image = decode(source, side)
    image.thumbnail((side, side))
    file = io.BytesIO()
    image.save(file, "WEBP", quality=quality, method=2)
    return file.getvalue()


def figure(source: "ImageSource | None", note: str = "", side: int = LARGE_SIDE) -> Figure:
    if source is None:
        return Figure(note=note)
    try:
        content = thumbnail(source, side, quality=70 if side == LARGE_SIDE else 50)
    except RowError:
        return Figure(note="The image cannot be read")
    return Figure(f"data:image/webp;base64,{base64.b64encode(content).decode()}", note=note)


def figures(found: Sequence[Found], side: int = LARGE_SIDE) -> list[Figure]:
    return [figure(each.path, each.note, side) for each in found]
