"""Text files in the encodings that editors and spreadsheets save."""

import logging
import re
import tomllib
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordsight.errors import UsageError

log = logging.getLogger(__name__)

# A few accented letters fit every Latin code page equally well, so only the commonest is here.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
# Offered only where whole words lie outside ASCII: chardet takes a lone "café" for Cyrillic.
OTHER_SCRIPTS = (
    *("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256"),
    *("gb18030", "big5", "cp932", "euc-jp", "cp949"),
)
SAMPLE_BYTES = 32 * 2**20  # the first accent may stand far down a table
_WORD_OUTSIDE_ASCII = re.compile(rb"[\x80-\xff]{3}|\x83.\x83")  # the second is katakana


def detect_encoding(path: Path) -> str:
    import chardet

    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES + 1)  # the extra byte tells chardet that the file goes on
    has_words = not sample.isascii() and _WORD_OUTSIDE_ASCII.search(sample)
    offered = ENCODINGS + OTHER_SCRIPTS if has_words else ENCODINGS
    found = chardet.detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=offered)["encoding"]
    return "utf-8" if found in (None, "ascii") else found


def show_guess(path: Path, encoding: str) -> None:
    """Only the user can tell whether a code page was guessed right, so show them a cell."""
    if encoding.lower().startswith("utf"):
        return
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.isascii():
            cell = next(cell for cell in re.split('[,;\t|"]', line) if not cell.isascii())
            start = next(at for at, letter in enumerate(cell) if not letter.isascii())
            log.warning(
                "Reading %s as %s, in which line %d has %r. If that is garbled, name the right "
                "encoding with --encoding, such as cp1250 for Central Europe.",
                *(path, encoding, number, shortened(cell[max(0, start - 20) :].strip())),
            )
            return


def read_lines(path: Path, encoding: str, newline: str | None = "") -> Iterator[str]:
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
    except (UnicodeError, LookupError) as error:
        raise UsageError(
            f"cannot read {path} as {encoding} ({error}); name its encoding with --encoding"
        ) from error


def read_text(path: Path) -> str:
    return "".join(read_lines(path, detect_encoding(path), newline=None))


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise UsageError(f"cannot read {path}: {reason}") from error


def loose_spelling(name: str) -> str:
    """The same for names that differ only in case, in Unicode form or in their kind of spaces."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def shortened(text: str, most: int = 60) -> str:
    """For a message that quotes a cell, which may hold a page of text or a whole image."""
    return text if len(text) <= most else f"{text[: most - 1]}…"
