"""Rank rows by how well their images fit some words, or look like another image."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from wordsight.activity import working
from wordsight.errors import UsageError
from wordsight.files.downloads import fetched, is_url
from wordsight.files.folders import IMAGE_SUFFIXES
from wordsight.files.inputs import TableOptions
from wordsight.files.results import write_results
from wordsight.files.tables.writing import check_room
from wordsight.jobs.engine import Engine
from wordsight.jobs.rows import AnyRows, InputRows
from wordsight.models.cached import embed_cached
from wordsight.models.local.decoding import Floats
from wordsight.models.local.embedding import unit_length
from wordsight.models.protocols import Matcher
from wordsight.observe.embedded import Embedded, embedded
from wordsight.records import Item, Result, SeenImage, Trace
from wordsight.runs.outputs import check_names
from wordsight.runs.progress import progress
from wordsight.runs.tally import Tally

log = logging.getLogger(__name__)

# Their mean ranks photos a little better than any one of them.
PHRASINGS = ("{}", "a photo of a {}.", "this is a photo of {}.")
_ROWS_AT_ONCE = 1024
_LONGEST_QUERY_BYTES = 220  # about what fits the 64 tokens that a matcher reads
_NAMED_FAILURES = 10
_NOT_SEARCHED = dict.fromkeys(("question", "choices", "description", "description2"), "")


class Ranking(list[Result]):
    """The best rows first, and those that failed last."""

    def __init__(self) -> None:
        self.tally = Tally()  # of every row, whether or not it is among the best


def find(
    engine: Engine,
    given: AnyRows,
    query: object,
    top: int | None,
    table: TableOptions,
    outputs: Sequence[Path],
    overwrite: bool,
) -> Ranking:
    if top is not None and top < 1:
        raise UsageError("top must be 1 or more")
    rows = InputRows(given, replace(table, columns={**table.columns, **_NOT_SEARCHED}))
    _check_outputs(outputs, overwrite)
    sought = _words_or_image(query)
    rows.hold()
    with progress(0), working("reading the input"):
        # A table is read twice and not held, since it may have the images themselves in it.
        items = rows if rows.source and rows.source.table else list(rows)
        size = sum(1 for _ in items)
    if rows.source and not size:
        raise UsageError(f"{rows.source.path} has no {'rows' if rows.source.table else 'images'}")
    for output in outputs:
        check_room(output.suffix, min(size, top or size))
    matcher, ranking = engine.models.matcher, Ranking()
    with progress(size) as advance:
        vector = _query_vector(matcher, sought)
        for batch in _batches(items):
            ranking += _best(batch, vector, matcher, top, ranking.tally)
            if top:
                ranking[:] = sorted(ranking, key=_rank)[:top]
            advance(rows=len(batch))
    ranking.sort(key=_rank)
    if outputs:
        with progress(0), working("saving"):
            write_results(outputs, ranking)
        log.info("Wrote %s.", ", ".join(map(str, outputs)))
    log.info("%s", ranking.tally.summary(rows.skipped, "searched"))
    return ranking


def _check_outputs(outputs: Sequence[Path], overwrite: bool) -> None:
    check_names(outputs, [], overwrite)
    if not overwrite and (taken := next(filter(Path.exists, outputs), None)):
        raise UsageError(f"{taken} exists: name another file, or add --overwrite")


def _words_or_image(query: Any) -> str | Item:
    """Text names an image if it looks like a path or a URL: a file called dog does not count."""
    if isinstance(query, str):
        query = query.strip()
        name = Path(query)
        is_file = name.name != query and os.path.isfile(query)  # noqa: PTH113 (Path may raise)
        if not (is_file or is_url(query) or name.suffix.lower() in IMAGE_SUFFIXES):
            return _checked_words(query)
    return next(fetched(InputRows([{"image": query}])))


def _checked_words(words: str) -> str:
    if not words:
        raise UsageError("the query is empty: give some words, or an image's path")
    if len(words.encode(errors="replace")) > _LONGEST_QUERY_BYTES:
        raise UsageError("the query is longer than the matcher can read: use one short sentence")
    return words


def _query_vector(matcher: Matcher, query: str | Item) -> Floats:
    if isinstance(query, str):
        vectors = embed_cached(matcher, [phrasing.format(query) for phrasing in PHRASINGS])
        mean: Floats = unit_length(vectors.mean(axis=0, keepdims=True))[0]
        return mean
    if query.problem or query.image is None:
        raise UsageError(query.problem or "the query is neither words nor an image")
    [image] = embedded(matcher, [query.image])
    if isinstance(image, str):
        raise UsageError(image)
    for warning in image.warnings:
        log.warning("About the query: %s", warning)
    return image.vector


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        yield list(fetched(batch)) if any(item.urls for item in batch) else batch


def _best(
    items: Sequence[Item], query: Floats, matcher: Matcher, top: int | None, tally: Tally
) -> list[Result]:
    """Only the rows that may be among the best become results, which keeps a search quick."""
    owned = [
        (place, source)
        for place, item in enumerate(items)
        for source in (item.image, item.image2)
        if source is not None and not item.problem
    ]
    errors = {place: item.problem for place, item in enumerate(items) if item.problem}
    seen: dict[int, list[Embedded]] = {}
    images = embedded(matcher, [source for _, source in owned])
    scores = [-math.inf] * len(items)
    for (place, _), image in zip(owned, images, strict=True):
        if isinstance(image, str):
            errors[place] = image
        else:
            seen.setdefault(place, []).append(image)
            scores[place] = max(scores[place], float(image.vector.dot(query)))  # a pair's better
    for place, item in enumerate(items):
        if place in errors or place not in seen:
            scores[place] = -math.inf
            _note_failure(item, errors.setdefault(place, "the row has no image"), tally)
        else:
            tally.answered += 1
            tally.warned += bool(
                item.warnings or seen[place][0].warnings or seen[place][-1].warnings
            )
    return [
        _result(items[place], seen.get(place, ()), scores[place], errors.get(place), matcher.name)
        for place in sorted(range(len(items)), key=scores.__getitem__, reverse=True)[:top]
    ]


def _note_failure(item: Item, error: str, tally: Tally) -> None:
    """Said aloud, since a row with no score is never among the best."""
    tally.errors += 1
    if tally.errors <= _NAMED_FAILURES:
        log.warning("Not searched: %s (%s).", item.id, error)
    elif tally.errors == _NAMED_FAILURES + 1:
        log.warning("More rows failed. Saved without --top, the results list them all.")


def _result(
    item: Item, images: Sequence[Embedded], score: float, error: str | None, model: str
) -> Result:
    warnings = tuple(dict.fromkeys([*item.warnings, *(w for i in images for w in i.warnings)]))
    files = tuple(
        SeenImage(str(each.source) if isinstance(each.source, Path) else None, each.sha256)
        for each in images
    )
    return Result(
        id=item.id,
        image=item.image_name,
        status="error" if error else "ok",
        task="find",
        score=None if error else round(min(score, 1.0), 6),
        needs_review=bool(error or warnings),
        warnings=warnings,
        error=error,
        trace=Trace("find", {"matcher": model}, files),
        columns=item.columns,
    )


def _rank(result: Result) -> float:
    return math.inf if result.score is None else -result.score
