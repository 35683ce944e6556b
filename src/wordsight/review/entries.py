"""A run in little memory: what a review needs of each answer, and the whole rows on disk."""

import pickle
import threading
import weakref
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from tempfile import TemporaryFile

from wordsight.files.corrections import review_key, subject_of
from wordsight.files.results import one_per_question
from wordsight.records import Result, SeenImage

# Past this, each row has a question of its own, and all are reviewed together.
MOST_QUESTIONS = 50
LIKELY_ANSWERS = 5


@dataclass(slots=True, eq=False)
class Entry:
    """One question about one row, with the models' answer."""

    number: int  # its place among all the entries, from 1
    row: int  # the row's place in the file, from 0
    part: int  # its place among the row's variables
    variable: str
    key: str
    subject: tuple[str, ...]
    id: str
    name: str | None  # of the image, as the user wrote it
    images: tuple[SeenImage, ...]
    question: str
    text: str
    choices: tuple[str, ...]
    answer: str | None
    confidence: float | None
    likely: tuple[str, ...]  # the best candidates
    chances: "array[float]"  # of each of the choices
    flagged: bool
    warnings: tuple[str, ...]
    error: str | None
    words: str  # what the models made of the image


class Entries:
    """The rows are copied, so a run that replaces its file does not disturb an open review."""

    def __init__(self, results: Iterable[Result]) -> None:
        self.all: list[Entry] = []
        self.has_variables = False  # of a codebook or of `--multi`
        self.has_tags = False
        self.describes = False  # or ranks: some row has no answer to review
        self.made_with: dict[str, None] = {}  # the method and the models
        self.columns: dict[str, None] = {}  # those that passed through
        self._copy = TemporaryFile()  # noqa: SIM115 (closed with this object)
        weakref.finalize(self, self._copy.close)
        self._starts = array("q")
        self._lock = threading.Lock()
        self._choices: dict[tuple[str, ...], tuple[str, ...]] = {}
        for result in results:
            self._add(result)
        if not self.has_variables and len({e.variable for e in self.all}) > MOST_QUESTIONS:
            for entry in self.all:
                entry.variable = ""
        self.by_variable: dict[str, list[Entry]] = {}
        for entry in self.all:
            self.by_variable.setdefault(entry.variable, []).append(entry)

    @property
    def row_count(self) -> int:
        return len(self._starts)

    def row(self, place: int) -> Result:
        with self._lock:
            self._copy.seek(self._starts[place])
            result: Result = pickle.load(self._copy)
        return result

    def result(self, entry: Entry) -> Result:
        return list(one_per_question([self.row(entry.row)]))[entry.part]

    def _add(self, row: Result) -> None:
        names = list(row.trace.variables) or [row.question]
        for part, result in enumerate(one_per_question([row])):
            self.all.append(self._entry(result, part, names[part]))
            self.made_with |= dict.fromkeys((result.trace.method, *result.trace.models.values()))
        self.has_variables |= bool(row.trace.variables)
        self.has_tags |= bool(row.trace.variables and row.candidates)
        self.describes |= row.task != "answer"
        self.columns |= dict.fromkeys(row.columns)
        self._starts.append(self._copy.tell())
        pickle.dump(row, self._copy)

    def _entry(self, result: Result, part: int, variable: str) -> Entry:
        trace, subject = result.trace, subject_of(result)
        chances = {each.text: each.confidence or 0.0 for each in result.candidates}
        return Entry(
            number=len(self.all) + 1,
            row=self.row_count,
            part=part,
            variable=variable,
            key=review_key(subject, result.question, trace.text),
            subject=subject,
            id=result.id,
            name=result.image,
            images=trace.images,
            question=result.question,
            text=trace.text,
            choices=self._choices.setdefault(trace.choices, trace.choices),
            answer=result.answer,
            confidence=result.confidence,
            likely=tuple(filter(None, chances))[:LIKELY_ANSWERS],
            chances=array("f", (chances.get(choice, 0.0) for choice in trace.choices)),
            flagged=result.needs_review,
            warnings=result.warnings,
            error=result.error,
            words=" ".join(each.text for each in trace.observations if each.kind != "match"),
        )
