"""One function for each kind of job. It checks what was asked, and gives the work that does it."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from textwrap import shorten
from typing import Any, get_args

from wordsight.errors import UsageError
from wordsight.files.coded import coded_rows, tagged_rows
from wordsight.files.inputs import TableOptions
from wordsight.files.tables.rows import folded
from wordsight.jobs.collection import Learner
from wordsight.jobs.engine import Engine, Taught
from wordsight.jobs.labels import allowed_answers, label_list, warn_of_numbers
from wordsight.jobs.rows import AnyRows, InputRows
from wordsight.records import AnswerType, Example, Variable
from wordsight.runs.fingerprints import asked_of_rows
from wordsight.runs.tally import counted
from wordsight.runs.variables import answer_tags, answer_variables, asking, label_variables
from wordsight.runs.windows import Work

log = logging.getLogger(__name__)

Coded = Mapping[str, Sequence[Example]]  # examples, by the name of their variable


@dataclass(frozen=True)
class Plan:
    rows: InputRows
    work: Work
    examples: Sequence[Example] = ()
    asked: Mapping[str, Any] = field(default_factory=dict)  # see `asked_of_rows`
    task: str = "answer"
    files: Sequence[Path] = ()  # further inputs, which no output may replace
    learners: Sequence[Learner] = ()  # the parts of `work` that may learn from the rows


def describe(engine: Engine, given: AnyRows, table: TableOptions) -> Plan:
    return Plan(InputRows(given, table), engine.describing(), task="describe")


def ask(
    engine: Engine,
    given: AnyRows,
    table: TableOptions,
    questions: Sequence[str] = (),
    choices: Sequence[str] = (),
    answer_type: AnswerType | None = None,
) -> Plan:
    if answer_type not in (None, *get_args(AnswerType)):
        raise UsageError(f"the type cannot be {answer_type!r}: give number, date or text")
    if answer_type and choices:
        raise UsageError("--type is for open questions: drop it or --choices")
    rows = InputRows(given, table, questions, choices, answer_type)
    source = rows.source
    if source and not (questions or choices or {"question", "choices"} & source.roles.keys()):
        columns = ", ".join(source.table.columns) if source.table else ""
        where = f", or name its column with --column question=NAME; {source.path} has {columns}"
        raise UsageError(f"give a question{where if columns else ' in quotes after the input'}")
    engine.check_labels(choices)
    taught = engine.taught(
        table, questions[0] if len(questions) == 1 else "", (), bool(answer_type)
    )
    return _taught_plan(rows, taught)


def classify(
    engine: Engine, given: AnyRows, table: TableOptions, labels: Iterable[str] | None, question: str
) -> Plan:
    given_labels = _labels_of_examples(engine, table) if labels is None else labels
    labels = allowed_answers("--labels", given_labels)
    warn_of_numbers(labels)
    rows = InputRows(given, table, [question] if question else [], labels)
    engine.check_labels(labels)
    taught = engine.taught(table, question, labels)
    return _taught_plan(rows, taught)


def _taught_plan(rows: InputRows, taught: Taught) -> Plan:
    asked = asked_of_rows(rows.questions, rows.choices) | {"type": rows.answer_type}
    return Plan(rows, taught.work, taught.examples, asked, learners=[Learner(taught.work)])


def tag(
    engine: Engine, given: AnyRows, table: TableOptions, labels: Iterable[str] | None, question: str
) -> Plan:
    if labels is None and isinstance(known := engine.given_examples, Path) and known.is_dir():
        labels = _labels_of_examples(engine, table)
    if labels is None:
        raise UsageError("give the labels that may apply, as --labels a,b,c")
    labels = label_list(labels, fewest=1)
    if any("|" in label for label in labels):
        raise UsageError("with --multi a label cannot hold |, which separates the answers")
    rows = InputRows(given, table, [question] if question else [], labels)
    examples = engine.examples(table, question)
    variables = label_variables(labels, question)
    work, learners = coding(engine, variables, tagged_rows(variables, examples))
    asked = asked_of_rows(rows.questions, variables=sorted(labels))
    return Plan(rows, partial(answer_tags, work, question), examples, asked, learners=learners)


def code(
    engine: Engine, given: AnyRows, table: TableOptions, variables: Sequence[Variable]
) -> Plan:
    rows = InputRows(given, without_questions(table))
    coded = _coded_rows(engine, variables, rows)
    for name, known in coded.items():
        log.info("%s: %s.", name, counted(len(known), "coded row"))
    # With their variable's name, so that a code that moves to another column counts as a change.
    examples = [Example(e.item, f"{name} {e.answer}") for name, each in coded.items() for e in each]
    work, learners = coding(engine, variables, coded)
    return Plan(rows, work, examples, asked_of_rows(variables=variables), learners=learners)


def coding(
    engine: Engine, variables: Sequence[Variable], coded: Coded
) -> tuple[Work, list[Learner]]:
    """Variables with no examples go in one batch, where they share the reading of an image."""
    learners = []
    if untaught := [each for each in variables if not coded.get(each.name)]:
        learners.append(Learner(engine.answering(), untaught))
    for each in variables:
        engine.check_labels(each.labels)
        if known := coded.get(each.name):
            examples = [Example(asking(each, e.item), e.answer) for e in known]
            learners.append(Learner(engine.answering(examples), [each]))
    groups = [(each.work, each.variables) for each in learners]
    return partial(answer_variables, variables, groups), learners


def without_questions(table: TableOptions) -> TableOptions:
    """A codebook has its own, so a table's questions and choices only pass through."""
    return replace(table, columns={**table.columns, "question": "", "choices": ""})


def _coded_rows(engine: Engine, variables: Sequence[Variable], rows: InputRows) -> Coded:
    if not (engine.has_examples or any(variable.column for variable in variables)):
        return {}  # and rows that come one at a time need not be held
    return coded_rows(variables, rows.whole(), engine.coded_examples(rows.options))


def labels_among(examples: Iterable[Example]) -> tuple[str, ...]:
    """Their answers in alphabetical order, each as it was first spelt."""
    spellings: dict[str, str] = {}
    for example in examples:
        spellings.setdefault(folded(example.answer), example.answer)
    return tuple(sorted(spellings.values()))


def _labels_of_examples(engine: Engine, table: TableOptions) -> tuple[str, ...]:
    if not engine.has_examples:
        raise UsageError("give --labels a,b,c, --examples FOLDER or --codebook FILE.toml")
    labels = labels_among(engine.examples(table))
    if len(labels) < 2:
        raise UsageError("the examples have fewer than two labels: add some, or give --labels")
    log.info("Using the examples' labels: %s.", shorten(", ".join(labels), 200, placeholder=" ..."))
    return labels
