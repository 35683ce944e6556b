"""A run's results with a reviewer's answers in place of the models'."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from wordsight.files.corrections import key_of
from wordsight.files.results import one_per_question, read_results, with_columns
from wordsight.records import Result
from wordsight.runs.variables import as_tags, gathered


def with_corrections(path: Path, answers: Mapping[str, str]) -> Iterator[Result]:
    """Each row says in the column `reviewed` whether it was: yes, partly or no."""

    @cache
    def has_tags() -> bool:
        return any(row.trace.variables and row.candidates for row in read_results(path))

    for row in read_results(path):
        given = [answers.get(key_of(part)) for part in one_per_question([row])]
        if not row.trace.variables:
            row = _answered(row, given[0])
        elif any(given):
            parts = zip(row.trace.variables.items(), given, strict=True)
            whole = gathered({name: _answered(part, answer) for (name, part), answer in parts})
            trace = replace(row.trace, variables=whole.trace.variables)
            whole = replace(whole, id=row.id, image=row.image, trace=trace, columns=row.columns)
            row = as_tags(whole, row.question) if has_tags() else whole
        yield with_columns(row, reviewed="yes" if all(given) else "partly" if any(given) else "no")


def _answered(result: Result, answer: str | None) -> Result:
    if not answer:
        return result
    return replace(
        result, answer=answer, confidence=None, needs_review=False, status="ok", error=None
    )
