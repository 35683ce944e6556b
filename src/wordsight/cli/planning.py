"""From a command's options to the call that answers its rows."""

import logging
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from wordsight import api
from wordsight.cli.options import Form
from wordsight.errors import UsageError
from wordsight.files.cache import cache_key
from wordsight.files.codebook import read_codebook
from wordsight.files.coded import coded_rows, tagged_rows
from wordsight.files.inputs import Source, TableOptions, read_examples
from wordsight.reason.labels.spelling import plain_label
from wordsight.records import Example
from wordsight.runs.resume import Answerer
from wordsight.runs.tally import counted

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    sight: api.Wordsight
    answer: Answerer
    examples: Sequence[Example] = ()
    label_sets: Sequence[tuple[str, ...]] = ()
    asked: dict[str, Any] = field(default_factory=dict)  # see `asked_of_rows`


def make_plan(form: Form, source: Source, options: dict[str, Any]) -> Plan:
    if form.codebook:
        return _codebook_plan(form.codebook, source, options)
    question = source.questions[0] if len(source.questions) == 1 else ""
    labels = source.choices if form.only_labels else ()
    sight, examples = make_sight(options, source.options, question, labels)
    if form.task == "describe":
        return Plan(sight, sight.describe_all)
    if form.tags:
        tagged_rows(form.tags, examples)  # a stray label is refused before any model is sought
        answer = partial(sight.tag, labels=form.tags, question=question)
        asked = asked_of_rows(source.questions, variables=sorted(form.tags))
        return Plan(sight, answer, examples, asked=asked)
    label_sets = [source.choices] if source.choices else []
    return Plan(
        sight, sight.run, examples, label_sets, asked_of_rows(source.questions, source.choices)
    )


def _codebook_plan(path: Path, source: Source, options: dict[str, Any]) -> Plan:
    variables = read_codebook(path)
    coded = coded_rows(variables, source, options.get("examples"))
    for name, rows in coded.items():
        log.info("%s: %s.", name, counted(len(rows), "coded row"))
    sight = api.Wordsight(**options | {"examples": None})
    # With their variable's name, so that a code that moves to another column counts as a change.
    examples = [Example(e.item, f"{name} {e.answer}") for name, rows in coded.items() for e in rows]
    sight.models.embeds = bool(examples) and sight.settings.parts.llm_answers
    return Plan(
        sight,
        partial(sight.code, variables=variables, coded=coded),
        examples,
        [variable.labels for variable in variables if variable.labels],
        asked_of_rows(variables=list(map(astuple, variables))),
    )


def asked_of_rows(
    questions: Sequence[str] = (), labels: Sequence[str] = (), variables: object = None
) -> dict[str, Any]:
    """The part of a run's setup that keeps one question's results from replacing another's."""
    return {
        "questions": list(questions),
        "labels": sorted(labels),
        "variables": variables and cache_key(variables),
    }


def make_sight(
    options: dict[str, Any], table: TableOptions, question: str = "", labels: Sequence[str] = ()
) -> tuple[api.Wordsight, list[Example]]:
    """The examples are read as the input is. Those with no question of their own get `question`."""
    sight = api.Wordsight(**options | {"examples": None})
    if not (path := options.get("examples")):
        return sight, []
    examples = api.with_question(read_examples(path, table), question)
    if labels:
        examples = _with_labels(examples, labels, path)
    return sight.use_examples(examples), examples


def _with_labels(examples: list[Example], labels: Sequence[str], path: Path) -> list[Example]:
    known = set(map(plain_label, labels))
    kept = [example for example in examples if plain_label(example.answer) in known]
    if strays := [each.answer for each in examples if plain_label(each.answer) not in known]:
        if not kept:
            raise UsageError(f"{path} has none of the labels; its first answer is {strays[0]!r}")
        left_out = counted(len(strays), "example")
        log.warning("Left out %s with none of the labels, such as %r.", left_out, strays[0])
    return kept


def model_identities(sight: api.Wordsight, looks: bool, task: str = "answer") -> dict[str, str]:
    """Finding a model may download it, so those that look are found only if a row needs them."""
    models, found = sight.models, {}
    if task == "answer":
        roles = [role for role in models.names() if looks or role != "vision"]
        found = {role: getattr(models, role).identity for role in roles} | models.aids.identities()
    if looks and (task == "describe" or sight.settings.parts.words):
        found |= models.observer_identities()
    return found
