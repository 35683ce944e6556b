"""Which of the user's codes are a random sample. No others may correct a share."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from wordsight.evaluation.metrics.significance import hypergeometric_tail, rank_sum_chance
from wordsight.files.tables.rows import folded
from wordsight.summary.answers import Answers

FEWEST_CODES = 10
# For each of the tests below. Together they refuse at most one random sample in 10,000.
_IMPLAUSIBLE = 3e-5


@dataclass
class Sample:
    codes: dict[int, str] = field(default_factory=dict)  # by the row's place in `Answers`
    is_random: bool = False
    notes: list[str] = field(default_factory=list)


def sample_of(answers: Answers) -> Sample:
    """The codes in a column and the audit sample, unless they are plainly not random."""
    if answers.is_exported:
        return Sample(notes=["This is an export: only the run's own results can be corrected."])
    notes: list[str] = []
    column, written = _column_codes(answers, notes)
    reviews = {at: row.review for at, row in answers.coded.items() if row.review}
    everything = written | reviews
    if len(everything) == len(answers.guesses):  # however the rows were ordered, none was left out
        return Sample(everything, bool(everything), notes)
    audited = [at for at in reviews if answers.coded[at].audit]
    random: set[int] = set()
    for name, places in (f"coded in {column!r}", written), ("audited", audited):
        if places and (sign := _sign_of_choosing(answers, places)):
            notes.append(f"The {len(places):,} rows {name} are no random sample: {sign}.")
        else:
            random.update(places)
    if others := len(reviews.keys() - random - set(audited)):
        notes.append(f"Reviewed rows outside the audit ({others:,}) are no random sample.")
    if 0 < len(random) < FEWEST_CODES:
        notes.append(f"It takes {FEWEST_CODES} coded rows to correct shares, and 100 do it well.")
    places = sorted(random or written)
    return Sample({at: everything[at] for at in places}, len(random) >= FEWEST_CODES, notes)


def _column_codes(answers: Answers, notes: list[str]) -> tuple[str, dict[int, str]]:
    """From the first column that is mostly this variable's labels."""
    rows = answers.coded
    names = {name for row in rows.values() for name in row.cells}
    for column in sorted(names, key=lambda name: name != "label"):
        cells = {at: row.cells[column] for at, row in rows.items() if column in row.cells}
        offered = set(map(folded, answers.offered))
        strays = [cell for cell in cells.values() if offered and folded(cell) not in offered]
        example = f"such as {strays[0][:40]!r}" if strays else ""
        if 2 * len(strays) > len(cells):
            notes.append(f"The column {column!r} is not used: it holds other labels, {example}.")
            continue
        if strays:  # dropping these rows would bias the rest
            notes.append(f"Codes that the model could not give ({len(strays):,}) count, {example}.")
        return column, {at: answers.label(cell) for at, cell in cells.items()}
    return "", {}


def _sign_of_choosing(answers: Answers, places: Collection[int]) -> str | None:
    """A random sample looks like the other rows, in whatever the model said of them."""
    rows = len(answers.guesses)
    inside = np.zeros(rows, bool)
    inside[list(places)] = True

    def chance(drawn: list[int], existing: list[int]) -> float:
        """Of a count as far out as the farthest of these, by Fisher's test and Bonferroni."""
        pairs = zip(drawn, existing, strict=True)
        tails = (hypergeometric_tail(hits, len(places), marked, rows) for hits, marked in pairs)
        return 2 * min(tails) * len(drawn)

    doubtful, confidence = np.array(answers.doubtful), np.array(answers.confidences)
    by_doubt = chance([doubtful[inside].sum()], [doubtful.sum()])
    if min(by_doubt, rank_sum_chance(confidence, inside)) < _IMPLAUSIBLE:
        return "the model was more, or less, in doubt about them than about the rest"
    given, drawn = Counter(answers.guesses), Counter(answers.guesses[at] for at in places)
    if chance([drawn[label] for label in given], [*given.values()]) < _IMPLAUSIBLE:
        return "the model's answers to them differ from its answers to the rest"
    return None
