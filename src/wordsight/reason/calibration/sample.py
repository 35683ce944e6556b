"""Which examples a closed question can learn from: a bounded sample of those that answer it."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from wordsight.reason.labels.spelling import plain_label
from wordsight.records import Example, Item
from wordsight.settings import Settings

# Fewer would teach a fit nothing, so they are shown in the prompt instead.
FEWEST_EXAMPLES = 10

_Task: TypeAlias = tuple[str, frozenset[str]]  # a question and its labels; either may be empty


@dataclass(frozen=True)
class Lesson:
    places: tuple[int, ...]  # in the pool
    choices: tuple[str, ...]
    definitions: tuple[tuple[str, str], ...]


class Lessons:
    def __init__(self, examples: Sequence[Example], settings: Settings) -> None:
        self._examples = examples
        self._settings = settings
        self._samples: dict[_Task, tuple[int, ...]] = {}

    def for_item(self, item: Item, most: int) -> Lesson | None:
        """Examples with no question serve any question that has none of its own."""
        if not item.choices or most < FEWEST_EXAMPLES or self._settings.decode != "score":
            return None
        question, labels = _task(item)
        if len(labels) < len(set(item.choices)):
            return None  # an example's answer could mean either of two
        for asked in question, "":
            if (asked, labels) in self._by_task or (asked, frozenset()) in self._by_task:
                if (asked, labels) not in self._samples:
                    self._samples[asked, labels] = self._sample(asked, labels, most)
                places = self._samples[asked, labels]
                return Lesson(places, item.choices, item.definitions) if places else None
        return None

    def _sample(self, question: str, labels: frozenset[str], most: int) -> tuple[int, ...]:
        alike = [
            n for own in (labels, frozenset[str]()) for n in self._by_task.get((question, own), ())
        ]
        answers = {n: plain_label(self._examples[n].answer) for n in alike}
        fitting = [n for n in alike if answers[n] in labels]
        is_same_task = 2 * len(fitting) > len(alike) and len({answers[n] for n in fitting}) > 1
        if len(fitting) < FEWEST_EXAMPLES or not is_same_task:
            return ()
        return tuple(sorted(sorted(fitting, key=self._lot)[:most]))

    def _lot(self, place: int) -> int:
        # By content, so that pools which overlap, as folds do, share most of the models' work.
        item = self._examples[place].item
        return zlib.crc32(
            ascii((self._settings.seed, item.id, item.image_name, item.text)).encode()
        )

    @cached_property
    def _by_task(self) -> dict[_Task, list[int]]:
        members = defaultdict(list)
        for n, example in enumerate(self._examples):
            members[_task(example.item)].append(n)
        return members


def _task(item: Item) -> _Task:
    return " ".join(item.question.casefold().split()), frozenset(map(plain_label, item.choices))
