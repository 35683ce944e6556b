"""What a step is, and how steps are put together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from wordsight.cases import Case, unsettled
from wordsight.models.loading import Models
from wordsight.observe.guided import guide
from wordsight.observe.words import observe
from wordsight.reason.examples.pool import ExamplePool
from wordsight.settings import Settings


@dataclass(frozen=True)
class Context:
    """What all the rows of a run share."""

    settings: Settings
    models: Models
    pool: ExamplePool | None = None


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
    observe(cases, context.settings, context.models)
    guide(unsettled(cases), context.settings, context.models)


def show_examples(cases: Sequence[Case], context: Context) -> None:
    if context.pool:
        context.pool.show(cases, context.settings.examples_shown)
