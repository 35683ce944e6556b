"""Images that rows name by URL. Each is fetched once, kept, and from then on read as a file."""

import hashlib
import re
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TypeAlias
from urllib.parse import unquote

from wordsight.files.cache import results_folder
from wordsight.files.folders import IMAGE_SUFFIXES
from wordsight.records import Item

ROWS_AHEAD = 512  # more than a window, so that the next is fetched while the models work

_Waiting: TypeAlias = tuple[Item, list[str]]  # with the URLs that are on their way


def is_url(name: str) -> bool:
    return name[:8].lower().startswith(("http://", "https://"))


def downloads_folder() -> Path:
    return results_folder().absolute() / "downloads-v1"


def download_path(url: str) -> Path:
    """Where the image is kept, or will be. The name stays recognisable, for copies of the file."""
    digest = hashlib.sha256(url.encode(errors="replace")).hexdigest()
    name = PurePosixPath(unquote(re.split("[?#]", url)[0]))
    stem = re.sub(r"[^A-Za-z0-9_-]+", "-", name.stem)[:40]
    suffix = name.suffix.lower() if name.suffix.lower() in IMAGE_SUFFIXES else ".jpg"
    return downloads_folder() / digest[:2] / f"{stem}-{digest[:24]}{suffix}"


def kept_downloads() -> Iterator[Path]:
    return downloads_folder().glob("*/*")


def clear_downloads() -> None:
    shutil.rmtree(downloads_folder(), ignore_errors=True)


def fetched(items: Iterable[Item]) -> Iterator[Item]:
    """The same items in order, each once its images are on disk or it has a `problem`."""
    waiting: deque[_Waiting] = deque()
    faults: dict[str, Future[str | None]] = {}  # by URL; a dead link is tried once a run

    def first() -> Item:
        item, urls = waiting.popleft()
        problems = [faults[url].result() for url in urls if url in faults]
        for url in urls:
            if url in faults and not faults[url].result():
                del faults[url]
        problem = item.problem or next(filter(None, problems), None)
        return replace(item, urls=(), problem=problem) if item.urls else item

    with ExitStack() as stack:
        fetcher = None
        for item in items:
            lacking = _lacking(item)
            for url, path in lacking.items():
                if fetcher is None:
                    from wordsight.files.images.fetching import fetching

                    fetcher = stack.enter_context(fetching())
                if url not in faults:
                    faults[url] = fetcher(url, path)
            waiting.append((item, list(lacking)))
            while waiting and (not waiting[0][1] or len(waiting) > ROWS_AHEAD):
                yield first()
        while waiting:
            yield first()


def _lacking(item: Item) -> dict[str, Path]:
    """An image with ready-made words is not needed."""
    sides = (item.image, item.description), (item.image2, item.description2)
    needed = [image for image, words in sides if isinstance(image, Path) and words is None]
    paths = {} if item.problem else {url: download_path(url) for url in item.urls}
    return {url: path for url, path in paths.items() if path in needed and not path.exists()}
