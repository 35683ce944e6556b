"""The review behind `summary` and `export`, which work with or without corrections."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from wordsight.errors import UsageError
from wordsight.files.corrections import Corrections
from wordsight.records import Result
from wordsight.render.thumbnails import ImageFinder
from wordsight.review.state import Review

log = logging.getLogger(__name__)

USUAL_TABLE = Path("corrections.csv")


def open_review(
    results: Path | Iterable[Result],
    corrections: Path | Literal[False] | None,
    image_root: Path | None = None,
) -> Review:
    """With None, the table is the one that `serve` writes by default, if there is one."""
    if corrections and not corrections.is_file():
        raise UsageError(f"there is no file {corrections}: name your table with --corrections")
    table = USUAL_TABLE if corrections is None else corrections or None
    if isinstance(results, Path):
        review = Review.open(results, table, image_root)
    else:
        rows = map(_checked, results)
        review = Review(rows, Corrections(table) if table else None, ImageFinder(image_root))
    if not review.entries.row_count:
        raise UsageError("these results have no rows")
    if corrections and review.unmatched and not review.answers:
        raise UsageError(f"no answer in {corrections} is about these results")
    if review.answers:
        log.info("Using your answers in %s: %s.", table, f"{len(review.answers):,}")
    if review.unmatched_note:
        log.warning("%s", review.unmatched_note)
    return review


def _checked(row: object) -> Result:
    if not isinstance(row, Result):
        raise UsageError("give the results themselves or their .jsonl file, not a table of them")
    return row
