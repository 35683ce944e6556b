"""A result cut down to what another tool needs: its images and its labels."""

from dataclasses import dataclass
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.files.downloads import is_url
from wordsight.records import Result, SeenImage
from wordsight.render.thumbnails import ImageFinder
from wordsight.runs.variables import YES


@dataclass(frozen=True, slots=True)
class Answer:
    variable: str  # its name in a codebook; else the question, which may be empty
    labels: tuple[str, ...]  # none for a failure; any number under `--multi`
    choices: tuple[str, ...]  # empty for an open question
    confidence: float | None
    is_named: bool = False  # one of a codebook's variables
    is_multiple: bool = False


@dataclass(frozen=True, slots=True)
class Located:
    seen: SeenImage
    path: Path | None  # where a file with that content is now


@dataclass(frozen=True, slots=True)
class Labelled:
    id: str
    url: str | None  # of the first image, if that is how it was given
    images: tuple[Located, ...]
    text: str
    answers: tuple[Answer, ...]
    needs_review: bool
    reviewed: bool


def labelled(row: Result, finder: ImageFinder, has_tags: bool) -> Labelled:
    if row.task != "answer":
        raise UsageError("these are descriptions, which have no labels: save them with -o")
    return Labelled(
        id=row.id,
        url=row.image if is_url(row.image or "") else None,
        images=tuple(Located(seen, finder.find_seen(seen).path) for seen in row.trace.images),
        text=row.trace.text,
        answers=_answers(row, has_tags),
        needs_review=row.needs_review,
        reviewed=row.columns.get("reviewed") == "yes",
    )


def is_nested(rows: list[Labelled]) -> bool:
    """Whether a label needs its variable beside it: in a codebook, or among several questions."""
    asked: dict[str, str] = {}
    return any(
        answer.is_named or asked.setdefault(row.id, answer.variable) != answer.variable
        for row in rows
        for answer in row.answers
    )


def _answers(row: Result, has_tags: bool) -> tuple[Answer, ...]:
    parts = row.trace.variables
    if has_tags:
        tags = tuple(label for label, part in parts.items() if part.answer == YES)
        return (Answer(row.question, tags, tuple(parts), row.confidence, is_multiple=True),)
    return tuple(
        Answer(
            variable=name,
            labels=(part.answer,) if part.status == "ok" and part.answer else (),
            choices=part.trace.choices,
            confidence=part.confidence,
            is_named=bool(parts),
        )
        for name, part in (parts or {row.question: row}).items()
    )
