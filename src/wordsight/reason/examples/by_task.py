"""Which examples a closed question can learn from: those that answer it."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TypeAlias

from wordsight.reason.spelling import plain_label
from wordsight.records import Example, Item

_Task: TypeAlias = tuple[str, frozenset[str]]  # a question and its labels; either may be empty


@dataclass(frozen=True)
class TrainingSet:
    """The same whatever the order of the labels."""

    task: _Task
    labels: frozenset[str]
    places: tuple[int, ...] = field(compare=False)  # in the pool, shuffled
    first_asked: Item = field(compare=False)  # its examples are asked in the same way
    definitions: tuple[tuple[str, str], ...] = ()


class TrainingSets:
    def __init__(self, examples: Sequence[Example], seed: int) -> None:
        self._examples = examples
        self._seed = seed
        self._places: dict[_Task, tuple[int, ...]] = {}

    def for_item(self, item: Item) -> TrainingSet | None:
        """Examples with no question serve any question that has none of its own."""
        question, labels = _task(item)
        if not item.choices or len(labels) < len(set(item.choices)):
            return None  # an example's answer could mean either of two
        for asked in question, "":
            if (asked, labels) in self._by_task or (asked, frozenset()) in self._by_task:
                if (asked, labels) not in self._places:
                    self._places[asked, labels] = self._answering(asked, labels)
                places = self._places[asked, labels]
                spelt = frozenset(item.choices)
                found = TrainingSet((asked, labels), spelt, places, item, item.definitions)
                return found if places else None
        return None

    def open_examples(self, item: Item) -> list[Example]:
        """Those with no question serve a typed one that has none of its own."""
        unasked = self._by_task.get(("", frozenset()), []) if item.answer_type else []
        return [self._examples[n] for n in self._by_task.get(_task(item), unasked)]

    def _answering(self, question: str, labels: frozenset[str]) -> tuple[int, ...]:
        alike = [
            n for own in (labels, frozenset[str]()) for n in self._by_task.get((question, own), ())
        ]
        answers = {n: plain_label(self._examples[n].answer) for n in alike}
        fitting = [n for n in alike if answers[n] in labels]
        is_same_task = 2 * len(fitting) > len(alike) and len({answers[n] for n in fitting}) > 1
        return tuple(sorted(fitting, key=self._lot)) if is_same_task else ()

    def _lot(self, place: int) -> int:
        # By content, so that pools which overlap, as folds do, share most of the models' work.
        item = self._examples[place].item
        return zlib.crc32(ascii((self._seed, item.id, item.image_name, item.text)).encode())

    @cached_property
    def _by_task(self) -> dict[_Task, list[int]]:
        members = defaultdict(list)
        for n, example in enumerate(self._examples):
            members[_task(example.item)].append(n)
        return members


def _task(item: Item) -> _Task:
    return plain_question(item), _plain_labels(item.choices)


def plain_question(item: Item) -> str:
    return " ".join(item.question.casefold().split())


@lru_cache(maxsize=256)
def _plain_labels(choices: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(plain_label, choices))
