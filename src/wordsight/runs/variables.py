"""Several questions about each row, gathered into one result: a codebook, or `--multi`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from wordsight.records import Candidate, Item, Result, Variable
from wordsight.runs.windows import Work

YES, NO = "yes", "no"


def label_variables(labels: Sequence[str], question: str = "") -> list[Variable]:
    """A yes-or-no variable for each label. `{label}` in the question marks the label's place."""
    tags = () if question else tuple(labels)  # the matcher knows labels, but reads no question
    if "{label}" not in question:
        question = (
            f'{question} Is "{{label}}" a right answer?' if question else "Does this show {label}?"
        )
    return [
        Variable(label, question.replace("{label}", label.replace("_", " ")), (YES, NO), tags=tags)
        for label in labels
    ]


def asking(variable: Variable, item: Item) -> Item:
    return replace(
        item,
        question=variable.question,
        choices=variable.labels,
        definitions=variable.definitions,
        answer_type=variable.answer_type,
        tag=variable.name if variable.tags else "",
        tags=variable.tags,
    )


def answer_variables(
    variables: Sequence[Variable],
    groups: Sequence[tuple[Work, Sequence[Variable]]],
    items: Sequence[Item],
) -> list[Result]:
    """Each group of the variables is put to its own work, as one batch."""
    answers: dict[str, list[Result]] = {}
    for work, group in groups:
        done = work([asking(each, item) for item in items for each in group])
        answers |= {each.name: done[n :: len(group)] for n, each in enumerate(group)}
    return [
        gathered({each.name: _with_column(answers[each.name][n], each) for each in variables})
        for n in range(len(items))
    ]


def _with_column(result: Result, variable: Variable) -> Result:
    return replace(result, trace=replace(result.trace, code_column=variable.column))


def gathered(answers: Mapping[str, Result]) -> Result:
    """The row is as sure as its least sure variable, and fails if any does."""
    results = list(answers.values())
    first = results[0]
    parts = {name: replace(result, columns={}) for name, result in answers.items()}
    shared = replace(first.trace, choices=(), examples=(), rewrites=(), calls=(), opinions=())
    trace = replace(shared, code_column=None, answer_type=None, span=None, variables=parts)
    warnings = tuple(dict.fromkeys(each for result in results for each in result.warnings))
    row = Result(first.id, first.image, "ok", warnings=warnings, trace=trace, columns=first.columns)
    if errors := {name: result.error for name, result in answers.items() if result.error}:
        name, error = next(iter(errors.items()))
        is_shared = all(result.error == error for result in results)
        cause = error if is_shared else f"{name}: {error}"
        return replace(row, status="error", error=cause, needs_review=True)
    known = [result.confidence for result in results if result.confidence is not None]
    return replace(
        row,
        answer="; ".join(f"{name}: {result.answer or ''}" for name, result in answers.items()),
        confidence=min(known) if len(known) == len(results) else None,
        needs_review=any(result.needs_review for result in results),
    )


def answer_tags(work: Work, question: str, items: Sequence[Item]) -> list[Result]:
    return [as_tags(row, question) for row in work(items)]


def as_tags(row: Result, question: str) -> Result:
    """The answer is the labels that apply, and each candidate has its own chance of applying."""
    if row.error:
        return replace(row, question=question)
    parts = row.trace.variables
    chances = [Candidate(label, _chance_of_yes(part)) for label, part in parts.items()]
    return replace(
        row,
        question=question,
        answer="|".join(label for label, part in parts.items() if part.answer == YES),
        candidates=tuple(sorted(chances, key=lambda each: -(each.confidence or 0.0))),
    )


def _chance_of_yes(part: Result) -> float | None:
    return next((each.confidence for each in part.candidates if each.text == YES), None)
