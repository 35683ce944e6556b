"""The settings, models and examples that all the calls of one `Wordsight` share."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from wordsight import pipeline
from wordsight.errors import RowError, UsageError
from wordsight.files.coded import with_labels
from wordsight.files.descriptions import Descriptions
from wordsight.files.downloads import fetched
from wordsight.files.inputs import TableOptions
from wordsight.files.templates import load_template
from wordsight.jobs.rows import AnyExamples, example_items, examples_in, held
from wordsight.models.loading import Models
from wordsight.models.own import own_models
from wordsight.reason.examples.pool import ExamplePool
from wordsight.reason.spelling import plain_label, spoken
from wordsight.reason.steps import Context
from wordsight.records import Example, Item, Result
from wordsight.runs.cluster import run_on_ray
from wordsight.runs.tally import counted
from wordsight.runs.windows import Kind, Work, run_here
from wordsight.settings import make_settings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answering:
    """The work of answering a window of rows."""

    context: Context

    def __call__(self, items: Sequence[Item]) -> list[Result]:
        return pipeline.answer(items, self.context)

    def for_other_rows(self) -> "Answering":
        """It keeps what the examples taught, but not what any rows did."""
        return Answering(replace(self.context, collections={}, date_orders={}))


@dataclass(frozen=True)
class Taught:
    """The work of answering, and the examples that it learns from."""

    work: Answering
    examples: Sequence[Example]


class Engine:
    """Building one finds no model and reads no example."""

    def __init__(self, **options: Any) -> None:
        examples = options.get("examples")
        if examples is not None and not isinstance(examples, str | os.PathLike):
            options = options | {"examples": None}  # rows in memory are no setting
        own = own_models(options)
        names = {role: model.name for role, model in own.items()}
        self.settings = settings = make_settings(**options | names)
        self.models = Models(settings, **own)
        self.descriptions = Descriptions(settings.descriptions) if settings.descriptions else None
        self._template = load_template(settings.template) if settings.template else None
        self.use_examples(() if examples is None else examples)

    @property
    def files(self) -> list[Path]:
        """Those that the settings name, which no output may replace."""
        named = [*dict(self.settings).values(), self.given_examples]
        return [value for value in named if isinstance(value, Path)]

    def use_examples(self, examples: AnyExamples) -> None:
        given = held(examples)
        if isinstance(given, Path) and not given.exists():
            raise UsageError(f"there is no file or folder {given}")
        self.given_examples = given
        self.has_examples = isinstance(given, Path) or len(given) > 0
        self._taught: dict[object, Taught] = {}

    def examples(
        self, table: TableOptions, question: str = "", typed: bool = False
    ) -> list[Example]:
        """A table is read as the input is. Those with no question of their own get `question`.

        Only a `typed` question learns from a correction that says that the answer is not there.
        """
        given = (
            examples_in(self.given_examples, table, with_empty=typed) if self.has_examples else ()
        )
        return [
            Example(replace(each.item, question=each.item.question or question), each.answer)
            for each in given
        ]

    def coded_examples(self, table: TableOptions) -> Path | list[Item] | None:
        """For a codebook, whose variables each find their answers in a column."""
        given = self.given_examples
        return given if isinstance(given, Path) else example_items(given, table) or None

    def taught(
        self,
        table: TableOptions,
        question: str = "",
        labels: Sequence[str] = (),
        typed: bool = False,
    ) -> Taught:
        """With `labels`, examples with any other answer are left out. What is fitted is kept."""
        if not self.has_examples:
            return Taught(self.answering(), ())
        key = repr(replace(table, limit=None)), question, tuple(labels), typed
        if key not in self._taught:
            examples = self.examples(table, question, typed)
            examples = _with_labels(examples, labels) if labels else examples
            self._taught[key] = Taught(self.answering(examples), examples)
        return replace(self._taught[key], work=self._taught[key].work.for_other_rows())

    def answering(self, examples: Sequence[Example] = ()) -> Answering:
        items = fetched(self.described(each.item) for each in examples)
        described = [Example(item, e.answer) for item, e in zip(items, examples, strict=True)]
        pool = ExamplePool(described, self.settings, self.models) if described else None
        return Answering(Context(self.settings, self.models, pool))

    def describing(self, reads_text: bool = True) -> Work:
        return partial(
            pipeline.describe, settings=self.settings, models=self.models, reads_text=reads_text
        )

    def described(self, item: Item) -> Item:
        return self.descriptions.apply(item) if self.descriptions else item

    def check_labels(self, labels: Sequence[str]) -> None:
        """Refuse labels that the template does not have, before any row is read."""
        try:
            spoken(labels, self._template)
        except RowError as error:
            raise UsageError(str(error)) from error

    def in_windows(
        self, work: Work, items: Iterable[Item], kind: Kind | None = None
    ) -> Iterator[Result]:
        """Put the items through `work`, in this process or on Ray."""
        if self.settings.ray:
            return run_on_ray(work, fetched(items), self.models, kind)
        return run_here(work, fetched(items), self.settings.device, kind)


def _with_labels(examples: list[Example], labels: Sequence[str]) -> list[Example]:
    known = set(map(plain_label, labels))
    kept = [with_labels(e, labels) for e in examples if plain_label(e.answer) in known]
    if strays := [each.answer for each in examples if plain_label(each.answer) not in known]:
        if not kept:
            raise UsageError(f"the examples have none of the labels; the first has {strays[0]!r}")
        left_out = counted(len(strays), "example")
        log.warning("Left out %s with none of the labels, such as %r.", left_out, strays[0])
    return kept
