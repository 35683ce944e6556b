"""Tell when an example is the queried item itself, whose answer must not be given away."""

from pathlib import Path

from wordsight.errors import RowError
from wordsight.files.images import content_hash
from wordsight.records import Item


def marks(item: Item, blind: bool) -> set[object]:
    """Items with a mark in common are the same: by id, by image, or by all that a model reads."""
    # Two tables may both count their rows from 1, so an id needs a name or a text to go with it.
    name = item.image.name if isinstance(item.image, Path) else item.text
    found: set[object] = {("id", item.id, name)} if item.id and name else set()
    images = [image for image in (item.image, item.image2) if image is not None]
    try:
        hashes = tuple(map(content_hash, images))
    except RowError:  # with ready-made words, the file need not exist
        hashes = tuple(str(image) for image in images if isinstance(image, Path))
    if hashes:
        found.add(("images", hashes))
    if item.description is not None or not images:
        found.add(("words", item.question, item.text, item.description, item.description2))
    if item.text and (blind or not (images or item.description)):
        found.add(("text", item.text))
    return found
