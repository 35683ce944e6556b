"""The table of reviewed answers, which `--examples` reads as it stands."""

import io
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock
from PIL import Image

from wordsight.errors import UsageError
from wordsight.files.atomic import replacing
from wordsight.files.cache import cache_key
from wordsight.files.downloads import download_path, is_url
from wordsight.files.folders import JOURNAL_MARK
from wordsight.files.images import content_hash
from wordsight.files.inputs import EMPTY
from wordsight.files.results import write_rows
from wordsight.files.tables.reading import Row, open_table
from wordsight.files.tables.rows import as_choices, as_text, choice_named, folded
from wordsight.files.tables.values import canonical, dates_in
from wordsight.files.tables.writing import writer_for
from wordsight.records import AnswerType, Result
from wordsight.settings import MAX_TEXT_CHARACTERS

TABLE_VERSION = 2
KEY = "review_key"
PIXEL_KEY = "pixel_key"
DRAWN = "drawn"  # the status of a row of the audit sample that has no answer yet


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
        known = {"", *map(str, range(1, TABLE_VERSION + 1))}
        if others := {as_text(row.get("version")) for row in rows} - known:
            raise UsageError(
                f"{self.path} has format version {min(others)}; this reads up to {TABLE_VERSION}"
            )
        return rows

    @contextmanager
    def editing(self) -> Iterator[list[Row]]:
        """Yields the rows, which are written back if the block ends well."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(f".{self.path.name}{JOURNAL_MARK}.lock")):
            rows = self.rows()
            yield rows
            if rows:
                write_rows([self.path], lambda: iter(rows))
            else:
                self.path.unlink(missing_ok=True)

    def new_row(
        self,
        result: Result,
        variable: str,
        images: Sequence[Path | bytes | None],
        pixels: Sequence[str | None],
    ) -> Row:
        """A row with no answer yet. `images` and `pixels` are the trace's, where at hand."""
        question, text = result.question, result.trace.text
        known = [each for each in pixels if each]
        has_pixels = known and len(known) == len(result.trace.images)
        return {
            "id": result.id,
            "name": result.image,
            **self._evidence(result, images),
            "variable": variable if variable != question else None,
            "question": question,
            "text": text,
            "choices": list(result.trace.choices) or None,
            "answer": None,
            "model_answer": result.answer,
            # With status, error and version it reads as one of our own tables, with no --column.
            "status": DRAWN,
            "error": result.error,
            "saved": datetime.now(UTC).isoformat(timespec="seconds"),
            "version": TABLE_VERSION,
            KEY: review_key(subject_of(result), question, text),
            PIXEL_KEY: review_key(known, question, text) if has_pixels else None,
        }

    def _name_of(self, image: Path | bytes) -> str:
        """An upload is kept beside the table. What lies there is named so as to move with it."""
        if isinstance(image, bytes):
            kept = self.path.with_name(f"{self.path.stem}-images") / content_hash(image)[:24]
            kept = kept.with_suffix(_suffix(image))
            with replacing(kept) as draft:
                draft.write_bytes(image)
            image = kept
        inside = image.is_relative_to(self.path.parent)
        return image.relative_to(self.path.parent).as_posix() if inside else str(image)

    def _evidence(self, result: Result, images: Sequence[Path | bytes | None]) -> Row:
        """The images if all are at hand; and the words, unless those images give them again."""
        observations = [each for each in result.trace.observations if each.kind != "match"]
        sides = len({each.image for each in observations})
        at_hand = [image for image in images if image is not None]
        if len(at_hand) < max(sides, len(result.trace.images)):
            at_hand = []
        cells: Row = {}
        for side, suffix in enumerate(("", "2")):
            seen = [each for each in observations if each.image == side]
            written = not at_hand or any(each.model is None for each in seen)
            cells[f"image{suffix}"] = self._name_of(at_hand[side]) if side < len(at_hand) else None
            cells[f"description{suffix}"] = " ".join(each.text for each in seen if written) or None
        url = result.image or ""
        if is_url(url) and at_hand[:1] == [download_path(url)]:  # the cache may be cleared
            cells["image"] = url
        return cells


def subject_of(result: Result) -> tuple[str, ...]:
    """The pictures by their content; where no model saw one, whatever stood in for it."""
    if seen := tuple(image.sha256 for image in result.trace.images):
        return seen
    words = [each.text for each in result.trace.observations]
    has_content = result.image or words or result.trace.text
    return (result.image or "", *words) if has_content else (result.id,)


def review_key(subject: Sequence[str], question: str, text: str) -> str:
    """The same for the same question about the same thing, in any run."""
    # The letter keeps a spreadsheet from reading the key as a number.
    return "k" + cache_key(subject, plain_words(question), plain_words(text))[:20]


def first_version_key(row: Row, subject: Sequence[str], question: str, text: str) -> str:
    """Version 1 also hashed the id and the labels, which the row itself records."""
    choices = as_choices(row.get("choices"))
    return "k" + cache_key(as_text(row.get("id")), subject, question, text, choices)[:20]


def plain_words(text: str) -> str:
    """Saving a table again may change its line ends and how its accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def answer_in(row: Row) -> str | None:
    """None where there is no answer yet; empty where the image holds none."""
    return as_text(row.get("answer")) or ("" if row.get("status") == EMPTY else None)


def answer_cells(answer: str | None, model_answer: str | None) -> Row:
    status = "confirmed" if answer == model_answer else "corrected"
    return {
        "answer": answer or None,
        "model_answer": model_answer,
        "status": DRAWN if answer is None else status if answer else EMPTY,
    }


def same_task(row: Row, choices: Sequence[str]) -> bool:
    """With no question, the labels say what is asked, so most of them must have stayed."""
    return bool(as_text(row.get("question"))) or similar_labels(row, choices)


def similar_labels(row: Row, choices: Sequence[str]) -> bool:
    before, now = set(map(folded, as_choices(row.get("choices")))), set(map(folded, choices))
    return 2 * len(before & now) > min(len(before), len(now))


def checked_answer(answer: str, result: Result) -> str:
    """As it is saved. Only an open question's may be empty."""
    answer, choices = answer.strip(), result.trace.choices
    if result.task != "answer":
        raise UsageError("a description has no answer to correct")
    if len(answer) > MAX_TEXT_CHARACTERS:
        raise UsageError(f"an answer may have at most {MAX_TEXT_CHARACTERS:,} characters")
    if answer and (kind := result.trace.answer_type):
        return _typed(answer, kind)
    known = choice_named(answer, choices or [answer])
    if known is None:
        raise UsageError(f"{answer[:80]!r} is not one of this row's labels")
    return known


def _typed(answer: str, kind: AnswerType) -> str:
    value = canonical(answer, kind)
    if value is None or (kind == "date" and dates_in(answer)[0].is_ambiguous):
        example = "69.20" if kind == "number" else "2018-03-21"
        raise UsageError(f"{answer[:80]!r} is not clearly a {kind}: write it like {example}")
    return value


def _suffix(image: bytes) -> str:
    with Image.open(io.BytesIO(image)) as opened:
        return f".{opened.format}".lower().replace("mpo", "jpeg")
