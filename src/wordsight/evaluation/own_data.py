"""A user's own labelled rows, as problems that are split into folds."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.evaluation.datasets.benchmark import Problem, Split
from wordsight.evaluation.datasets.table import labelled_case, table_split
from wordsight.files.coded import coded_rows
from wordsight.files.inputs import TableOptions
from wordsight.files.tables.reading import plain_name
from wordsight.jobs.labels import allowed_answers, warn_of_numbers
from wordsight.jobs.plans import labels_among, without_questions
from wordsight.jobs.rows import AnyRows, InputRows, examples_in
from wordsight.records import Example, Item, Variable
from wordsight.runs.tally import counted
from wordsight.runs.variables import asking

log = logging.getLogger(__name__)

_FOLD_MARK = "/"  # between a variable's name and the number of one of its folds


def labelled_rows(
    data: AnyRows, table: TableOptions, question: str | None, labels: Sequence[str] | None
) -> list[Example]:
    every_row = InputRows(data, replace(table, limit=None))
    rows = examples_in(data, table, plain_ids=True)
    if every_row.source and every_row.source.table:
        log.info("Columns: %s.", ", ".join(map("=".join, every_row.source.roles.items())))
    if (unlabelled := sum(1 for _ in every_row) - len(rows)) > 0:
        log.info("Left out %s with no label.", counted(unlabelled, "row"))
    if question:
        rows = [Example(replace(row.item, question=question), row.answer) for row in rows]
    if labels is None and not any(row.item.choices for row in rows):
        if _has_labels(rows, table):
            labels = labels_among(rows)
            if len(labels) < 2:
                raise UsageError("there must be two or more labels to choose from")
            allowed_answers("the label column", labels)
            log.info("Using the data's own labels: %s", ", ".join(labels))
        else:
            log.info("The questions are open. To choose among labels, add --labels.")
    if labels:
        warn_of_numbers(tuple(labels))
        rows = [Example(replace(row.item, choices=tuple(labels)), row.answer) for row in rows]
    return rows


def _has_labels(rows: Sequence[Example], table: TableOptions) -> bool:
    """With one question, an `answer` column holds free answers; any other, a set of labels."""
    questions = {row.item.question for row in rows}
    has_answers = any(plain_name(name) == "answer" for name in rows[0].item.columns)
    is_answer = table.columns.get("answer") or (has_answers and not table.columns.get("label"))
    return questions == {""} or (len(questions) == 1 and not is_answer)


def codebook_split(
    data: AnyRows,
    table: TableOptions,
    variables: Sequence[Variable],
    examples: Path | Sequence[Item] | None,
    folds: int,
    seed: int,
) -> Split:
    """A problem for each code. Each variable has its own folds, and learns from `examples` too."""
    rows = InputRows(data, without_questions(table)).whole()
    coded = {name: known for name, known in coded_rows(variables, rows, None).items() if known}
    if not coded:
        raise UsageError("the data has no codes: name each variable's column in the codebook")
    if uncoded := [each.name for each in variables if each.name not in coded]:
        log.info("Left out, as no row has a code for them: %s.", ", ".join(uncoded))
    with_examples = coded_rows(variables, rows, examples) if examples else coded
    problems: dict[str, list[Problem]] = {}
    further: dict[str, list[Problem]] = {}
    for variable in (each for each in variables if each.name in coded):
        name = variable.name
        known = [Example(asking(variable, e.item), e.answer) for e in with_examples[name]]
        own, others = known[: len(coded[name])], known[len(coded[name]) :]
        try:
            dealt = table_split(own, folds, seed).cases
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from error
        problems[name] = [_of_variable(name, each) for each in dealt[: table.limit]]
        further[name] = [_of_variable(name, each) for each in dealt]
        further[name] += [labelled_case(each.item, each.answer, "") for each in others]

    def training(fold: str) -> Iterable[Problem]:
        return [each for each in further[variable_of(fold)] if each.fold != fold]

    return Split([each for own in problems.values() for each in own], training, f"{folds} folds")


def variable_of(fold: str) -> str:
    """Empty for a fold of anything but a codebook."""
    return fold.rpartition(_FOLD_MARK)[0]


def _of_variable(name: str, problem: Problem) -> Problem:
    item = replace(problem.item, id=f"{problem.item.id}:{name}")
    return replace(problem, item=item, fold=f"{name}{_FOLD_MARK}{problem.fold}")
