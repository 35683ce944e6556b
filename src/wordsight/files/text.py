"""Text files in the encodings that editors and spreadsheets save."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordsight.errors import UsageError

# A few accented letters fit many code pages equally well, so the rarer ones need --encoding.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
SAMPLE_BYTES = 32 * 2**20  # the first accent may stand far down a table


def detect_encoding(path: Path) -> str:
    import chardet

    with path.open("rb") as file:
        sample = file.read(SAMPLE_BYTES + 1)  # the extra byte tells chardet that the file goes on
    found = chardet.detect(sample, max_bytes=SAMPLE_BYTES, include_encodings=ENCODINGS)["encoding"]
    return "utf-8" if found in (None, "ascii") else found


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


def shortened(text: str, most: int = 60) -> str:
    """For a message that quotes a cell, which may hold a page of text or a whole image."""
    return text if len(text) <= most else f"{text[: most - 1]}…"
