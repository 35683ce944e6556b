"""Lists of labels, as people type them."""

import csv
import logging
import re
from collections.abc import Iterable
from functools import cache

from wordsight.errors import UsageError
from wordsight.files.tables.rows import repeated
from wordsight.settings import MAX_CHOICES

log = logging.getLogger(__name__)


def comma_list(text: str) -> tuple[str, ...]:
    """As in CSV, quotes protect an entry that holds a comma."""
    try:
        rows = list(csv.reader(text.splitlines(), skipinitialspace=True))
    except csv.Error as error:
        raise UsageError(f"cannot read the list: {error}") from error
    return tuple(entry.strip() for row in rows for entry in row if entry.strip())


def typed_list(*texts: str) -> tuple[str, ...]:
    """The entries of all the texts, each of which is `a,b,c` or, as in a table, `a|b|c`."""
    entries: list[str] = []
    for text in texts:
        listed = comma_list(text)
        entries += map(str.strip, listed[0].split("|")) if len(listed) == 1 else listed
    return tuple(filter(None, entries))


def allowed_answers(option: str, given: str | Iterable[str], fewest: int = 2) -> tuple[str, ...]:
    answers = typed_list(given) if isinstance(given, str) else tuple(map(str, given))
    if len(answers) < fewest:
        raise UsageError(f"{option} needs at least two, with commas between them: a,b,c")
    if len(answers) > MAX_CHOICES:
        raise UsageError(f"{option} has {len(answers):,} entries; the limit is {MAX_CHOICES:,}")
    return answers


@cache  # once, though Python may label one image at a time
def warn_of_numbers(labels: tuple[str, ...]) -> None:
    if labels and all(re.fullmatch(r"-?\d+(\.0)?", label) for label in labels):
        log.warning(
            "The labels are bare numbers, which mean nothing to the models unless they are counts "
            "or ratings. If they are codes, give their names instead, such as cat,dog."
        )


def label_list(given: str | Iterable[str], fewest: int = 2) -> tuple[str, ...]:
    labels = allowed_answers("--labels", given, fewest)
    if label := repeated(labels):
        raise UsageError(f"--labels has {label!r} twice")
    return labels
