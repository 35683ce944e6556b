"""The results files that are open for review."""

import logging
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from fastapi import HTTPException

from wordsight.errors import UsageError
from wordsight.files.corrections import Corrections
from wordsight.files.results import read_results
from wordsight.render.thumbnails import ImageFinder
from wordsight.report.listing import ListedRun, make_listing
from wordsight.review.entries import Entry
from wordsight.review.saving import relink
from wordsight.review.state import Review, run_id

log = logging.getLogger(__name__)

UPLOADS_KEPT = 4


class Reviews:
    """By the content of their files, so that an open page still fits after a restart."""

    def __init__(self, corrections: Corrections, max_rows: int | None = None) -> None:
        self.corrections = corrections
        self.max_rows = max_rows
        self.open: dict[str, ListedRun] = {}

    def __getitem__(self, review_id: str) -> ListedRun:
        if listing := self.open.get(review_id):
            return listing
        raise HTTPException(404, "that results file is no longer open: open it again under Review")

    def entry(self, review_id: str, number: int) -> Entry:
        entries = self[review_id].review.entries.all
        if not 0 < number <= len(entries):
            raise HTTPException(404, f"there is no row {number}")
        return entries[number - 1]

    def variable(self, review_id: str, name: str) -> list[Entry]:
        if entries := self[review_id].review.entries.by_variable.get(name):
            return entries
        raise HTTPException(404, f"there is no variable {name!r}")

    def open_file(self, path: Path, image_root: Path | None) -> ListedRun:
        return self._open(path, path.name, ImageFinder(image_root, path.parent))

    def open_upload(self, file: BinaryIO, name: str) -> ListedRun:
        """The paths in an upload are never opened."""
        with TemporaryDirectory() as folder:
            path = Path(folder, "results.jsonl")
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            try:
                listing = self._open(path, name, None)
            except UsageError as error:
                reason = str(error).replace(str(path), name)
                raise UsageError(f"{reason}; give results that were saved as .jsonl") from error
        uploads = [each.review for each in list(self.open.values()) if not each.review.finder]
        for oldest in uploads[:-UPLOADS_KEPT]:
            self.open.pop(oldest.run, None)
        return listing

    def _open(self, path: Path, name: str, finder: ImageFinder | None) -> ListedRun:
        run = run_id(path)
        if run not in self.open:
            review = Review(read_results(path), self.corrections, finder, run)
            listing = make_listing(review, path, name)
            try:
                relink(review)
            except OSError as error:
                log.warning("%s cannot be written: %s.", self.corrections.path, error.strerror)
            self.open.setdefault(run, listing)
        return self.open[run]
