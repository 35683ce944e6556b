"""A results file as one page that works offline."""

import base64
import hashlib
import logging
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.files.atomic import replacing
from wordsight.records import Result
from wordsight.render.html import asset, templates
from wordsight.render.thumbnails import LARGE_SIDE, Figure, ImageFinder, figures
from wordsight.web.listing import Listing, read_listing

log = logging.getLogger(__name__)

# Thumbnails shrink as they multiply, so that the page stays quick to open.
SIDES = ((200, LARGE_SIDE), (2_000, 320))
SMALLEST_SIDE = 192
_OUR_MARK = b'<meta name="generator" content="wordsight">'


def write_report(
    results: Path,
    page: Path,
    max_rows: int,
    image_root: Path | None = None,
    overwrite: bool = False,
) -> Listing:
    _check_output(page, overwrite)
    listing = read_listing(results, max_rows)
    entries = listing.entries.values()
    shown, thumbnails = _thumbnails(
        (entry.result for entry in entries), ImageFinder(image_root, results.parent)
    )
    script = asset("rows.js") + asset("report.js")
    parts = (
        templates()
        .get_template("report.html")
        .generate(
            listing=listing,
            index=[entry.facts() for entry in entries],
            thumbnails=((key, url) for url, key in thumbnails.items()),
            cards=((e.number, e.card(shown[_subject(e.result)], "read")) for e in entries),
            script=script,
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
    with replacing(page) as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(parts)
    return listing


def _check_output(page: Path, overwrite: bool) -> None:
    if page.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"cannot write {page}: a report's name must end in .html")
    if page.exists() and page.stat().st_size and not overwrite:
        with page.open("rb") as file:
            if _OUR_MARK not in file.read(200):
                raise UsageError(f"{page} is not a wordsight report; --overwrite replaces it")


def _thumbnails(
    results: Iterable[Result], finder: ImageFinder
) -> tuple[dict[object, list[Figure]], dict[str, str]]:
    """The figures for each subject, and the key of each thumbnail that they name."""
    subjects = {_subject(result): result for result in results}
    side = next((side for most, side in SIDES if len(subjects) <= most), SMALLEST_SIDE)
    if side < LARGE_SIDE:
        log.info("Making thumbnails for %s images.", f"{len(subjects):,}")
    with ThreadPoolExecutor() as pool:
        made = list(pool.map(lambda each: figures(finder.find(each), side), subjects.values()))
    if lacking := sum(figure.url is None for each in made for figure in each):
        log.warning("Images missing or changed: %d. --image-root says where they are.", lacking)
    keys: dict[str, str] = {}

    def by_key(figure: Figure) -> Figure:
        key = keys.setdefault(figure.url, str(len(keys))) if figure.url else None
        return Figure(key=key, note=figure.note)

    return dict(zip(subjects, ([*map(by_key, each)] for each in made), strict=True)), keys


def _subject(result: Result) -> object:
    return result.trace.images or result.image
