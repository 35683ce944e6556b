"""Each label's count and share, corrected by the user's own codes where those allow it."""

from collections.abc import Sequence
from dataclasses import replace

from wordsight.errors import UsageError
from wordsight.review.state import Review
from wordsight.summary.answers import Answers
from wordsight.summary.columns import CodeColumns
from wordsight.summary.figures import VariableSummary
from wordsight.summary.variables import summary_of

UNNAMED = "answer"  # the one variable of a run that asked no question


def summarise(review: Review, codes: Sequence[str] = ()) -> list[VariableSummary]:
    """`codes` names columns of the user's own codes, as COLUMN or VARIABLE=COLUMN."""
    if review.entries.describes:
        raise UsageError("these are descriptions, which have no labels to count")
    columns = CodeColumns(review.entries, codes)
    variables = {name: Answers() for name in review.entries.by_variable}
    for row in review.rows():
        for answer in row.answers:
            variables[answer.variable].add(answer, columns.cells(answer.variable, answer.model))
    summaries = []
    for name, answers in variables.items():
        summary = summary_of(name or UNNAMED, answers)
        notes = filter(None, (*summary.notes, columns.note, review.audit(name).note))
        summaries.append(replace(summary, notes=tuple(notes)))
    return summaries
