"""Files that are replaced whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wordsight.files.folders import JOURNAL_MARK


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` if the block ends well."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}{JOURNAL_MARK}-{os.getpid()}.draft")
    try:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def discard_drafts(path: Path) -> None:
    """Remove what killed writers left. The caller must be the only writer of `path`."""
    path = path.resolve()
    for draft in path.parent.glob(f".*{JOURNAL_MARK}-*.draft"):
        if draft.name.rpartition(JOURNAL_MARK)[0] == f".{path.name}":
            draft.unlink(missing_ok=True)
