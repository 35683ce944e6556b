"""The columns that passed through a run and may hold the user's own codes."""

from collections.abc import Collection, Sequence

from wordsight.errors import UsageError
from wordsight.files.coded import tags_in
from wordsight.files.tables.reading import holds_results, plain_name
from wordsight.files.tables.rows import as_text, folded
from wordsight.records import Result
from wordsight.review.entries import Entries
from wordsight.runs.variables import NO, YES

_NOT_CODED = {"na", "n/a", "#n/a", "nan", "null", "-", "?", "."}  # as R, Excel and people write it


class CodeColumns:
    """`named` has what `--codes` gave: each is COLUMN, or VARIABLE=COLUMN."""

    def __init__(self, entries: Entries, named: Sequence[str]) -> None:
        self._entries = entries
        self._present = {plain_name(name) for name in entries.columns}
        self._named = dict(map(self._checked, named))
        # Where the input was itself an output, its `answer` is an earlier model's.
        self._usual = ["label"] if holds_results(entries.columns) else ["label", "answer"]
        self.note = ""
        if "" in self._named:
            self._usual = [self._named[""]]
        elif self._present & set(self._usual) and _is_ambiguous(entries, self._usual):
            self._usual = []
            self.note = "Your codes could answer any of the questions: add --codes QUESTION=COLUMN."

    def cells(self, variable: str, model: Result) -> dict[str, str]:
        """What each such column says about this variable."""
        entries, named = self._entries, self._named.get(folded(variable))
        if named or (entries.has_variables and not entries.has_tags):
            names = [named or plain_name(model.trace.code_column or variable)]
        else:
            names = self._usual
        found = {}
        for name, text in _cells(model, names).items():
            if folded(text) not in _NOT_CODED or folded(text) in map(folded, model.trace.choices):
                is_list = entries.has_tags and not named
                found[name] = _yes_or_no(text, variable, entries.by_variable) if is_list else text
        return found

    def _checked(self, given: str) -> tuple[str, str]:
        variable, _, column = given.rpartition("=")
        if plain_name(column) not in self._present:
            listed = ", ".join(self._entries.columns) or "none of yours"
            raise UsageError(f"--codes: there is no column {column!r}; the results have {listed}")
        if variable and folded(variable) not in map(folded, self._entries.by_variable):
            raise UsageError(f"--codes: there is no variable {variable!r}")
        if not variable and len(self._entries.by_variable) > 1 and not self._entries.has_tags:
            raise UsageError(f"there are several variables: write --codes VARIABLE={column}")
        return folded(variable), plain_name(column)


def _cells(row: Result, names: Sequence[str]) -> dict[str, str]:
    present = {plain_name(name): cell for name, cell in row.columns.items()}
    return {name: text for name in names if (text := as_text(present.get(name)))}


def _is_ambiguous(entries: Entries, names: Sequence[str]) -> bool:
    """`ask` copies a row's one code to each of its questions, and it is about only one of them."""
    if entries.has_variables or len(entries.by_variable) < 2:
        return False
    first: dict[str, dict[str, str]] = {}
    for entry in entries.all:
        cells = _cells(entries.row(entry.row), names)
        if first.setdefault(entry.id, cells) != cells:
            return False
    return len(first) < len(entries.all)


def _yes_or_no(cell: str, label: str, labels: Collection[str]) -> str:
    """A cell that lists anything but the labels is left as it is, to be reported."""
    tags = tags_in(cell, list(labels))
    if tags - set(map(folded, labels)):
        return cell
    return YES if folded(label) in tags else NO
