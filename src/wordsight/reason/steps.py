"""What a step is, and how steps are put together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TypeAlias

from wordsight.cases import Case, unsettled
from wordsight.collection_fit import CollectionFit
from wordsight.files.cache import cache_key
from wordsight.models.loading import Models
from wordsight.observe.guided import guide
from wordsight.observe.words import observe
from wordsight.reason.calibration.calibrator import Calibrator
from wordsight.reason.calibration.lesson import Lesson
from wordsight.reason.examples.by_task import TrainingSet
from wordsight.reason.examples.pool import ExamplePool
from wordsight.records import AnswerType, DateOrder, Item
from wordsight.settings import Settings


@dataclass(frozen=True)
class Context:
    """What all the rows of a run share."""

    settings: Settings
    models: Models
    pool: ExamplePool | None = None
    # What has been fitted: on the pool, and by `task_key` on the run's own photos.
    calibrators: dict[tuple[TrainingSet, str], Calibrator | None] = field(default_factory=dict)
    collections: dict[str, CollectionFit | None] = field(default_factory=dict)
    # For reading, by question: from the run's own images, and from the pool.
    date_orders: dict[str, DateOrder | None] = field(default_factory=dict)
    lessons: dict[tuple[str, AnswerType | None], Lesson] = field(default_factory=dict)


def task_key(item: Item) -> str:
    return _key(item.question, item.choices, item.definitions)


_key = lru_cache(maxsize=1024)(cache_key)


# Adds evidence to a batch of cases. A case with candidates or an error goes to no further step.
Step: TypeAlias = Callable[[Sequence[Case], Context], None]


def skip(cases: Sequence[Case], context: Context) -> None:
    """For a step that a method does without."""


def in_turn(*steps: Step) -> Step:
    def run(cases: Sequence[Case], context: Context) -> None:
        for step in steps:
            if waiting := unsettled(cases):
                step(waiting, context)

    return run


def only(wanted: Callable[[Case], object], step: Step) -> Step:
    def run(cases: Sequence[Case], context: Context) -> None:
        if chosen := list(filter(wanted, cases)):
            step(chosen, context)

    return run


def put_into_words(cases: Sequence[Case], context: Context) -> None:
    cases = [case for case in cases if not case.observations]
    observe(cases, context.settings, context.models)
    guide(unsettled(cases), context.settings, context.models)


def show_examples(cases: Sequence[Case], context: Context) -> None:
    if context.pool:
        context.pool.show(cases, context.settings.examples_shown)
