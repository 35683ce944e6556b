"""Images as the matcher's vectors, with no second reading of a file that has not changed."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wordsight.activity import working
from wordsight.cases import note_sightings, open_cases
from wordsight.errors import RowError
from wordsight.files.cache import replies_store
from wordsight.files.images import PREPROCESSING_VERSION, Picture, file_stamp
from wordsight.models.local.decoding import Floats
from wordsight.models.protocols import Matcher
from wordsight.models.vectors import image_vectors
from wordsight.records import ImageSource, Item


class Embedded(NamedTuple):
    source: ImageSource
    sha256: str
    warnings: tuple[str, ...]
    vector: Floats


def embedded(matcher: Matcher, sources: Sequence[ImageSource]) -> list[Embedded | str]:
    """For each image, its vector or the reason why it has none."""
    store, keys = replies_store(), list(map(_file_key, sources))
    stored = store.get(filter(None, keys))
    new = [place for place, key in enumerate(keys) if key not in stored]
    with working("reading the images"):
        opened = open_cases([Item(image=sources[place]) for place in new], look=True)
    cases = dict(zip(new, opened, strict=True))
    pictures = [
        cases[place].pictures.get(0) if place in cases else _recalled(stored[key], source)
        for place, (key, source) in enumerate(zip(keys, sources, strict=True))
    ]
    vectors = image_vectors(matcher, filter(None, pictures))
    note_sightings(opened)
    found: list[Embedded | str] = []
    fresh = {}
    for place, picture in enumerate(pictures):
        if picture is None:
            found.append(str(cases[place].error))
        elif isinstance(vector := vectors[picture], RowError):
            found.append(str(vector))
        else:
            warnings = tuple(cases[place].warnings) if place in cases else picture.warnings
            found.append(Embedded(picture.source, picture.sha256, warnings, vector))
            if place in cases and keys[place]:
                fresh[keys[place]] = "\n".join([picture.sha256, *warnings]).encode()
    store.put(fresh)
    return found


def _file_key(source: ImageSource) -> str:
    """Blank for an image in memory, and for a file whose stamp cannot be had or trusted."""
    try:
        stamp = isinstance(source, Path) and file_stamp(source)
    except RowError:
        return ""
    return f"file {PREPROCESSING_VERSION} {stamp} {str(source)!a}" if stamp else ""


def _recalled(entry: bytes, source: ImageSource) -> Picture:
    sha256, *warnings = entry.decode().split("\n")
    return Picture(sha256, source, warnings=tuple(warnings))
