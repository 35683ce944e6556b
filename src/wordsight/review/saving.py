"""Changes to the table of corrections. Each is written whole or not at all."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.files.corrections import (
    PIXEL_KEY,
    Corrections,
    answer_cells,
    answer_in,
    checked_answer,
)
from wordsight.files.downloads import is_url
from wordsight.files.tables.reading import Row
from wordsight.files.tables.rows import as_text, locate
from wordsight.records import Result
from wordsight.review import audit
from wordsight.review.entries import Entry
from wordsight.review.pixels import pixel_hashes
from wordsight.review.state import Review

_EVIDENCE = ("image", "image2", "description", "description2", PIXEL_KEY)


class StaleAnswerError(UsageError):
    """Someone else has changed a row since the caller saw it."""


def save_answers(
    review: Review,
    answers: Mapping[Entry, str | None],
    seen: Mapping[Entry, str | None] | None = None,
) -> None:
    """None takes an answer back. `seen` holds the reviewer's answers as the caller saw them."""
    given = {
        entry: answer and checked_answer(answer, review.entries.result(entry))
        for entry, answer in answers.items()
    }
    if any(answer == "" and entry.choices for entry, answer in given.items()):
        raise UsageError("the answer must be one of this row's labels")
    fresh = _new_rows(review, [entry for entry, answer in given.items() if answer is not None])
    with _editing(review) as table:
        for entry, was in (seen or {}).items():
            if review.answers.get(entry.number) not in (was, given[entry]):
                raise StaleAnswerError(
                    f"{entry.name or entry.id} was changed elsewhere, so nothing was saved"
                )
        cells = {e: fresh.get(e, {}) | answer_cells(a, e.answer) for e, a in given.items()}
        _put(review, table, cells)


def save_asked(
    corrections: Corrections,
    result: Result,
    answer: str,
    images: Sequence[bytes],
    model_answer: str | None,
) -> str:
    """For a result that is in no file. Returns the answer as saved."""
    review = Review([result], corrections, finder=None)
    answer, entry = checked_answer(answer, result), review.entries.all[0]
    if not answer:
        raise UsageError("the answer is empty")
    hashes = pixel_hashes(dict(zip(entry.subject, images, strict=False)))
    row = corrections.new_row(result, entry.variable, images, list(map(hashes.get, entry.subject)))
    with _editing(review) as table:
        _put(review, table, {entry: row | answer_cells(answer, model_answer)})
    return answer


def draw_audit(review: Review, variable: str, count: int) -> None:
    with _editing(review) as table:
        marks = audit.draw(review.entries.by_variable[variable], review.audit(variable), count)
        fresh = _new_rows(review, [entry for entry in marks if entry.number not in review.saved])
        _put(review, table, {entry: fresh.get(entry, {}) | marks[entry] for entry in marks})


def relink(review: Review) -> None:
    """Bring rows of version 1 up to date, and point at images that moved, for `--examples`."""
    folder = _table(review).path.parent

    def outdated() -> list[Entry]:
        entries = (review.entries.all[number - 1] for number in review.saved)
        return [e for e in entries if _is_outdated(review.saved[e.number][-1], e, review, folder)]

    if outdated():
        with _editing(review) as table:
            fresh = _new_rows(review, outdated())
            for row in fresh.values():
                for column in answer_cells(None, None):
                    del row[column]
            _put(review, table, fresh)


def _is_outdated(row: Row, entry: Entry, review: Review, folder: Path) -> bool:
    image = as_text(row.get("image"))
    is_linked = row.get(PIXEL_KEY) and image and (is_url(image) or locate(image, folder).exists())
    if not is_linked and entry.images and all(review.images(entry)):
        return True
    return as_text(row.get("version")) == "1"


def _new_rows(review: Review, entries: Sequence[Entry]) -> dict[Entry, Row]:
    paths = {entry: review.images(entry) for entry in entries}
    hashes = pixel_hashes(
        {
            seen.sha256: path
            for entry in entries
            for seen, path in zip(entry.images, paths[entry], strict=True)
        }
    )
    return {
        entry: _table(review).new_row(
            review.entries.result(entry),
            entry.variable,
            paths[entry],
            [hashes.get(seen.sha256) for seen in entry.images],
        )
        for entry in entries
    }


def _put(review: Review, table: list[Row], changes: Mapping[Entry, Row]) -> None:
    """Each entry is left with one row, or with none if that has nothing to say."""
    added: dict[tuple[str, tuple[str, ...]], Row] = {}  # copies of a picture share their row
    dropped, touched = set(), []
    for entry, cells in changes.items():
        *earlier, row = review.saved.get(entry.number) or [
            added.setdefault((entry.key, entry.choices), {})
        ]
        dropped |= set(map(id, earlier))
        if row.get("image") and not cells.get("image"):  # an upload's images are not at hand
            cells = {name: cell for name, cell in cells.items() if name not in _EVIDENCE}
        row |= {name: cell for each in earlier for name, cell in each.items() if not row.get(name)}
        row |= cells
        touched.append(row)
    dropped |= {id(row) for row in touched if answer_in(row) is None and not row.get(audit.PLACE)}
    table[:] = [row for row in (*table, *added.values()) if id(row) not in dropped]


@contextmanager
def _editing(review: Review) -> Iterator[list[Row]]:
    with review.lock:
        try:
            with _table(review).editing() as rows:
                review.use(rows)
                yield rows
        except BaseException:
            review.refresh()  # what was not written must not be shown
            raise
        review.use(rows)


def _table(review: Review) -> Corrections:
    if not review.corrections:
        raise UsageError("this review has no table of corrections")
    return review.corrections
