"""The results files that are open for review."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from fastapi import HTTPException

from wordsight.errors import UsageError
from wordsight.files.images import content_hash
from wordsight.render.thumbnails import Figure, ImageFinder, figures
from wordsight.web.listing import Entry, Listing, read_listing

UPLOADS_KEPT = 4


@dataclass(frozen=True)
class Review:
    id: str  # from the file's content, so that an open page still fits after a restart
    listing: Listing
    finder: ImageFinder | None  # None for an upload, whose paths are never opened

    def entry(self, number: int) -> Entry:
        if number not in self.listing.entries:
            raise HTTPException(404, f"row {number} is not listed")
        return self.listing.entries[number]

    def figures(self, entry: Entry) -> list[Figure]:
        if self.finder:
            return figures(self.finder.find(entry.result))
        return [Figure(note="Image not loaded", wanted=seen) for seen in entry.result.trace.images]

    def images(self, entry: Entry) -> list[Path | None]:
        seen = entry.result.trace.images
        return [self.finder.find_seen(image).path for image in seen] if self.finder else []


class Reviews:
    def __init__(self, max_rows: int) -> None:
        self.max_rows = max_rows
        self.open: dict[str, Review] = {}

    def __getitem__(self, review_id: str) -> Review:
        if review := self.open.get(review_id):
            return review
        raise HTTPException(404, "that results file is no longer open: open it again under Review")

    def open_file(self, path: Path, image_root: Path | None) -> Review:
        listing = read_listing(path, self.max_rows)
        review = Review(_identity(path), listing, ImageFinder(image_root, path.parent))
        return self.open.setdefault(review.id, review)

    def open_upload(self, file: BinaryIO, name: str) -> Review:
        with TemporaryDirectory() as folder:
            path = Path(folder, "results.jsonl")
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            try:
                listing = replace(read_listing(path, self.max_rows), name=name)
            except UsageError as error:
                reason = str(error).replace(str(path), name)
                raise UsageError(f"{reason}; give results that were saved as .jsonl") from error
            review = Review(_identity(path), listing, None)
        review = self.open.setdefault(review.id, review)
        uploads = [each for each in list(self.open.values()) if not each.finder]
        for oldest in uploads[:-UPLOADS_KEPT]:
            self.open.pop(oldest.id, None)
        return review


def _identity(path: Path) -> str:
    return content_hash(path)[:16]
