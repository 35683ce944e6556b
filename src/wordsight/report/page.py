"""A results file as one page that works offline."""

import base64
import hashlib
import logging
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from markupsafe import Markup

from wordsight.errors import UsageError
from wordsight.files.atomic import replacing
from wordsight.files.tables.reading import plain_name
from wordsight.render.html import asset, templates
from wordsight.render.thumbnails import LARGE_SIDE, Figure, ImageFinder, figures
from wordsight.report.listing import ListedRun, make_listing
from wordsight.review.entries import Entry
from wordsight.review.opening import open_review
from wordsight.review.state import Review

log = logging.getLogger(__name__)

# Thumbnails shrink as they multiply, so that the page stays quick to open.
SIDES = ((200, LARGE_SIDE), (2_000, 320))
SMALLEST_SIDE = 192
_SCRIPTS = ("page.js", "filters.js", "report.js")
_IMPORT = re.compile("^import .*", re.MULTILINE)  # the page has them all as one script
_OUR_MARK = b'<meta name="generator" content="wordsight">'


def write_report(
    results: Path,
    page: Path,
    max_rows: int,
    corrections: Path | Literal[False] | None = None,
    columns: Sequence[str] = (),
    image_root: Path | None = None,
    overwrite: bool = False,
) -> ListedRun:
    """The page gets shared, so of the passed-through columns it holds only `columns`."""
    _check_output(page, overwrite)
    review = open_review(results, corrections, image_root)
    listing = make_listing(review, results, results.name)
    kept = _named_columns(columns, review)
    entries = listing.doubtful_first(review.entries.all)[:max_rows]
    if (total := len(review.entries.all)) > max_rows:
        log.warning("Listed the %d least confident of %d answers.", max_rows, total)
    shown, thumbnails = _thumbnails(entries, review, ImageFinder(image_root, results.parent))
    script = _IMPORT.sub("", "".join(map(asset, _SCRIPTS)))
    parts = (
        templates()
        .get_template("report.html")
        .generate(
            listing=listing,
            review=review,
            index=[
                listing.facts(e) | {"variable": e.variable, "words": listing.words(e)}
                for e in entries
            ],
            thumbnails=((key, url) for url, key in thumbnails.items()),
            cards=((e.number, listing.card(e, shown[_subject(e)], kept)) for e in entries),
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    with replacing(page) as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(parts)
    return listing


def _named_columns(asked: Sequence[str], review: Review) -> list[str]:
    present = {plain_name(name): name for name in review.entries.columns}
    if missing := [name for name in asked if plain_name(name) not in present]:
        listed = ", ".join(present.values()) or "none"
        raise UsageError(f"no column {missing[0]!r} passed through; the results have {listed}")
    return [present[plain_name(name)] for name in asked]


def _check_output(page: Path, overwrite: bool) -> None:
    if page.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"cannot write {page}: a report's name must end in .html")
    if page.exists() and page.stat().st_size and not overwrite:
        with page.open("rb") as file:
            if _OUR_MARK not in file.read(200):
                raise UsageError(f"{page} is not a wordsight report; --overwrite replaces it")


def _thumbnails(
    entries: Iterable[Entry], review: Review, finder: ImageFinder
) -> tuple[dict[object, list[Figure]], dict[str, str]]:
    """The figures for each subject, and the key of each thumbnail that they name."""
    subjects = {_subject(entry): entry for entry in entries}
    side = next((side for most, side in SIDES if len(subjects) <= most), SMALLEST_SIDE)
    if side < LARGE_SIDE:
        log.info("Making thumbnails for %s images.", f"{len(subjects):,}")

    def make(entry: Entry) -> list[Figure]:
        return figures(finder.find(review.entries.result(entry)), side)

    with ThreadPoolExecutor() as pool:
        made = list(pool.map(make, subjects.values()))
    if lacking := sum(figure.url is None for each in made for figure in each):
        log.warning("Images missing or changed: %d. --image-root says where they are.", lacking)
    keys: dict[str, str] = {}

    def by_key(figure: Figure) -> Figure:
        key = keys.setdefault(figure.url, str(len(keys))) if figure.url else None
        return Figure(key=key, note=figure.note)

    return dict(zip(subjects, ([*map(by_key, each)] for each in made), strict=True)), keys


def _subject(entry: Entry) -> object:
    return entry.images or entry.name
