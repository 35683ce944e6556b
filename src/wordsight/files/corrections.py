"""The table of reviewed answers, which `--examples` reads as it stands."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from PIL import Image

from wordsight.errors import UsageError
from wordsight.files.atomic import replacing
from wordsight.files.cache import cache_key
from wordsight.files.folders import JOURNAL_MARK
from wordsight.files.images import content_hash
from wordsight.files.results import write_rows
from wordsight.files.tables.reading import Row, open_table
from wordsight.files.tables.rows import as_text, choice_named
from wordsight.files.tables.writing import writer_for
from wordsight.records import Result
from wordsight.settings import MAX_TEXT_CHARACTERS

TABLE_VERSION = 1
KEY = "review_key"


class Corrections:
    """Each change reads the file afresh, so edits made to it meanwhile are kept."""

    def __init__(self, path: Path) -> None:
        writer_for(path)
        self.path = path.absolute()
        self.rows()

    def rows(self) -> list[Row]:
        if not (self.path.exists() and self.path.stat().st_size):
            return []
        table = open_table(self.path, [KEY])
        if KEY not in table.columns:
            raise UsageError(f"{self.path} is not a table of corrections: see --corrections")
        rows = list(table.rows())
        if others := {as_text(row.get("version")) for row in rows} - {"", str(TABLE_VERSION)}:
            raise UsageError(
                f"{self.path} has format version {min(others)}; this reads {TABLE_VERSION}"
            )
        return rows

    def answers(self) -> dict[str, str]:
        return {as_text(row.get(KEY)): as_text(row.get("answer")) for row in self.rows()}

    def save(self, result: Result, answer: str, images: Sequence[Path | bytes | None]) -> str:
        """`images` are those of the trace, where they are at hand. Returns the answer as saved."""
        answer = _checked(answer, result)
        row = {
            "id": result.id,
            **self._evidence(result, images),
            "question": result.question,
            "text": result.trace.text,
            "choices": list(result.trace.choices) or None,
            "answer": answer,
            "model_answer": result.answer,
            # With these three it reads as one of our own tables: no --column is asked for.
            "status": "confirmed" if answer == result.answer else "corrected",
            "error": result.error,
            "version": TABLE_VERSION,
            KEY: key_of(result),
        }
        with self._editing() as rows:
            if earlier := next((each for each in rows if each.get(KEY) == row[KEY]), None):
                earlier |= row
            else:
                rows.append(row)
        return answer

    def remove(self, result: Result) -> None:
        key = key_of(result)
        with self._editing() as rows:
            rows[:] = [row for row in rows if row.get(KEY) != key]

    @contextmanager
    def _editing(self) -> Iterator[list[Row]]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(f".{self.path.name}{JOURNAL_MARK}.lock")):
            rows = self.rows()
            yield rows
            if rows:
                write_rows([self.path], lambda: iter(rows))
            else:
                self.path.unlink(missing_ok=True)

    def _evidence(self, result: Result, images: Sequence[Path | bytes | None]) -> Row:
        """The images if all are at hand; and the words, unless those images give them again."""
        observations = result.trace.observations
        sides = len({each.image for each in observations})
        at_hand = [image for image in images if image is not None]
        if len(at_hand) < max(sides, len(result.trace.images)):
            at_hand = []
        if not (at_hand or observations or result.trace.text):
            raise UsageError("this row has no image, words or text, so it cannot be an example")
        cells: Row = {}
        for side, suffix in enumerate(("", "2")):
            seen = [each for each in observations if each.image == side]
            written = not at_hand or any(each.model is None for each in seen)
            cells[f"image{suffix}"] = self._named(at_hand[side]) if side < len(at_hand) else None
            cells[f"description{suffix}"] = " ".join(each.text for each in seen if written) or None
        return cells

    def _named(self, image: Path | bytes) -> str:
        """An upload is kept beside the table. What lies there is named so as to move with it."""
        if isinstance(image, bytes):
            kept = self.path.with_name(f"{self.path.stem}-images") / content_hash(image)[:24]
            kept = kept.with_suffix(_suffix(image))
            with replacing(kept) as draft:
                draft.write_bytes(image)
            image = kept
        inside = image.is_relative_to(self.path.parent)
        return image.relative_to(self.path.parent).as_posix() if inside else str(image)


def key_of(result: Result) -> str:
    """The same for the same question about the same thing, in any run."""
    trace = result.trace
    seen = [image.sha256 for image in trace.images]
    subject = seen or [result.image or "", *(each.text for each in trace.observations)]
    # The letter keeps a spreadsheet from reading the key as a number.
    return "k" + cache_key(result.id, subject, result.question, trace.text, trace.choices)[:20]


def _checked(answer: str, result: Result) -> str:
    answer, choices = answer.strip(), result.trace.choices
    if result.task != "answer":
        raise UsageError("a description has no answer to correct")
    if not 0 < len(answer) <= MAX_TEXT_CHARACTERS:
        raise UsageError(f"an answer needs from 1 to {MAX_TEXT_CHARACTERS:,} characters")
    if known := choice_named(answer, choices or [answer]):
        return known
    raise UsageError(f"{answer!r} is not one of this row's choices")


def _suffix(image: bytes) -> str:
    with Image.open(io.BytesIO(image)) as opened:
        return f".{opened.format}".lower().replace("mpo", "jpeg")
