"""The `Wordsight` class: the one entry to the pipeline, for Python and for every shell."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias

from PIL.Image import Image

from wordsight import pipeline
from wordsight.errors import RowError, UsageError
from wordsight.files.coded import tagged_rows
from wordsight.files.descriptions import Descriptions
from wordsight.files.inputs import read_examples
from wordsight.files.tables.rows import item_from_row
from wordsight.files.templates import load_template
from wordsight.models.loading import Models
from wordsight.reason.examples.pool import ExamplePool
from wordsight.reason.labels.spelling import check_choices
from wordsight.records import Example, Item, Result, Variable
from wordsight.runs.cluster import run_on_ray
from wordsight.runs.variables import answer_variables, as_tags, asking, label_variables
from wordsight.runs.windows import Kind, Work, run_here
from wordsight.settings import make_settings

AnyImage: TypeAlias = str | Path | bytes | Image
Row: TypeAlias = Item | Mapping[str, Any]
Coded: TypeAlias = Mapping[str, Sequence[Example]]  # examples, by the name of their variable


class Wordsight:
    """Takes the commands' options as keywords. Models load on first use.

    `llm`, `vision` and `embedder` may also be objects that fit `wordsight.models.protocols`.
    """

    def __init__(self, **options: Any) -> None:
        own_models = {
            role: options[role]
            for role in ("llm", "second_llm", "vision", "embedder")
            if hasattr(options.get(role), "identity")
        }
        names = {role: model.name for role, model in own_models.items()}
        self.settings = make_settings(**options | names)
        self.models = Models(self.settings, **own_models)
        path = self.settings.descriptions
        self.descriptions = Descriptions(path) if path else None
        self._template = load_template(self.settings.template) if self.settings.template else None
        self._examples: list[Example] = []
        self._pool: ExamplePool | None = None
        self._pools_by_question: dict[str, ExamplePool | None] = {}
        if self.settings.examples:
            self.use_examples(read_examples(self.settings.examples))

    def use_examples(self, examples: Iterable[Example]) -> Self:
        """Learn from these from now on."""
        self._examples, self._pools_by_question = list(examples), {}
        self._pool = self._new_pool(self._examples)
        return self

    def describe(self, image: AnyImage) -> Result:
        return self._describing([*self._items([{"image": image}])])[0]

    def ask(self, image: AnyImage | None, question: str, **columns: Any) -> Result:
        """`columns` are a table's: `choices`, `text`, `image2`, `description`, `id`."""
        row = {"image": image, "question": question, **columns}
        return self.answering([*self._items([row])])[0]

    def classify(
        self, image: AnyImage | None, labels: Sequence[str], question: str = "", **columns: Any
    ) -> Result:
        """Examples with no question of their own are taken to answer this one."""
        self.check_labels(labels)
        pool = self._pool
        if question and not all(each.item.question for each in self._examples):
            if question not in self._pools_by_question:
                examples = with_question(self._examples, question)
                self._pools_by_question[question] = self._new_pool(examples)
            pool = self._pools_by_question[question]
        row = {"image": image, "question": question, "choices": labels, **columns}
        return self._answering(pool)([*self._items([row])])[0]

    def check_labels(self, labels: Sequence[str]) -> None:
        """Refuse, before any row is read, labels that the LLM cannot tell apart."""
        if not labels:
            raise UsageError("give at least two labels")
        self.models.embeds |= len(labels) > self.settings.shortlist
        if self.settings.parts.llm_answers:
            try:
                check_choices(labels, self.models.llm, self._template)
            except RowError as error:
                raise UsageError(str(error)) from error

    def run(self, rows: Iterable[Row]) -> Iterator[Result]:
        """Answer rows in batches, as they come, and yield the results in the same order."""
        return self.in_windows(self.answering, rows)

    def code(
        self, rows: Iterable[Row], variables: Sequence[Variable], coded: Coded | None = None
    ) -> Iterator[Result]:
        """One result a row, which has each variable's own in `trace.variables`."""
        # Variables with no examples go in one batch, where they share the reading of an image.
        groups: dict[ExamplePool | None, list[Variable]] = {}
        for each in variables:
            known = (coded or {}).get(each.name, ())
            pool = self._new_pool([Example(asking(each, e.item), e.answer) for e in known])
            groups.setdefault(pool, []).append(each)
        works = [(self._answering(pool), group) for pool, group in groups.items()]
        return self.in_windows(partial(answer_variables, variables, works), rows)

    def tag(
        self, rows: Iterable[Row], labels: Sequence[str], question: str = ""
    ) -> Iterator[Result]:
        """Any number of labels a row. An example's answer lists those that apply, as a|b."""
        coded = tagged_rows(labels, self._examples)
        results = self.code(rows, label_variables(labels, question), coded)
        return (as_tags(result, question) for result in results)

    def describe_all(self, rows: Iterable[Row]) -> Iterator[Result]:
        return self.in_windows(self._describing, rows)

    def in_windows(
        self, work: Work, rows: Iterable[Row], kind: Kind | None = None
    ) -> Iterator[Result]:
        """Put the rows through `work`, in this process or on Ray."""
        if self.settings.ray:
            return run_on_ray(work, self._items(rows), self.models, kind)
        return run_here(work, self._items(rows), self.settings.device, kind)

    @property
    def answering(self) -> Work:
        """Answers one window, with the present examples."""
        return self._answering(self._pool)

    def _answering(self, pool: ExamplePool | None) -> Work:
        return partial(pipeline.answer, settings=self.settings, models=self.models, pool=pool)

    @property
    def _describing(self) -> Work:
        return partial(pipeline.describe, settings=self.settings, models=self.models)

    def _new_pool(self, examples: Sequence[Example]) -> ExamplePool | None:
        described = [Example(self._described(each.item), each.answer) for each in examples]
        return ExamplePool(described, self.settings, self.models) if described else None

    def _items(self, rows: Iterable[Row]) -> Iterator[Item]:
        for number, row in enumerate(rows, 1):
            yield self._described(row if isinstance(row, Item) else item_from_row(row, number))

    def _described(self, item: Item) -> Item:
        return self.descriptions.apply(item) if self.descriptions else item


def with_question(examples: Iterable[Example], question: str) -> list[Example]:
    """Those with no question of their own get this one."""
    return [
        Example(replace(each.item, question=each.item.question or question), each.answer)
        for each in examples
    ]
