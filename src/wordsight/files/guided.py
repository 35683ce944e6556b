"""Ready-made question-guided captions, by the id of the row."""

from pathlib import Path

from wordsight.errors import UsageError
from wordsight.files.tables.reading import open_table, plain_name
from wordsight.files.tables.rows import as_text

_COLUMNS = ("id", "question_id", "captions")


class GuidedCaptions:
    def __init__(self, path: Path) -> None:
        self._captions: dict[str, list[str]] = {}
        for written in open_table(path, _COLUMNS).rows():
            row = {plain_name(name): cell for name, cell in written.items()}
            key, cell = as_text(row.get("id", row.get("question_id"))), row.get("captions")
            if not key or "captions" not in row:
                raise UsageError(f"each row of {path} needs an id (or question_id) and captions")
            texts = map(as_text, cell) if isinstance(cell, list) else as_text(cell).split("|")
            self._captions.setdefault(key, []).extend(text for text in texts if text.strip())

    def of(self, row_id: str) -> list[str]:
        # A-OKVQA asks each question again, with its options, under this ending.
        return self._captions.get(row_id) or self._captions.get(row_id.removesuffix(":choice"), [])
