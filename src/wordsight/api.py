"""The `Wordsight` class: the one entry to the pipeline, for Python and for every shell."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeAlias

from PIL.Image import Image

from wordsight import pipeline
from wordsight.errors import UsageError
from wordsight.files.descriptions import Descriptions
from wordsight.files.inputs import item_from_row, read_examples
from wordsight.models.loading import Models
from wordsight.reason.examples import ExamplePool
from wordsight.reason.labels import unreadable_choices
from wordsight.records import Example, Item, Result
from wordsight.runs.windows import windows
from wordsight.settings import make_settings

AnyImage: TypeAlias = str | Path | bytes | Image
Row: TypeAlias = Item | Mapping[str, Any]
DEFAULT_SHOTS = 3


class Wordsight:
    """Takes the commands' options as keywords. Models load on first use.

    `llm`, `vision` and `embedder` may also be objects that fit `wordsight.models.protocols`.
    """

    def __init__(self, **options: Any) -> None:
        own_models = {
            role: options[role]
            for role in ("llm", "vision", "embedder")
            if hasattr(options.get(role), "identity")
        }
        names = {role: model.name for role, model in own_models.items()}
        self.settings = make_settings(**options | names)
        self.models = Models(self.settings, **own_models)
        path = self.settings.descriptions
        self.descriptions = Descriptions(path) if path else None
        self._pool: ExamplePool | None = None
        if self.settings.examples:
            self.use_examples(read_examples(self.settings.examples))

    def use_examples(self, examples: Iterable[Example]) -> Self:
        """Draw in-context examples from these from now on."""
        described = [Example(self._described(each.item), each.answer) for each in examples]
        shots = DEFAULT_SHOTS if self.settings.shots is None else self.settings.shots
        self._pool = ExamplePool(described, shots, self.settings, self.models)
        return self

    def describe(self, image: AnyImage) -> Result:
        return next(self.describe_all([{"image": image}]))

    def ask(self, image: AnyImage | None, question: str, **columns: Any) -> Result:
        """`columns` are a table's: `choices`, `text`, `image2`, `description`, `id`."""
        return next(self.run([{"image": image, "question": question, **columns}]))

    def classify(
        self, image: AnyImage | None, labels: Sequence[str], question: str = "", **columns: Any
    ) -> Result:
        self.check_labels(labels)
        return self.ask(image, question, choices=labels, **columns)

    def check_labels(self, labels: Sequence[str]) -> None:
        """Refuse, before any row is read, labels that the LLM cannot tell apart."""
        if not labels:
            raise UsageError("give at least two labels")
        uses_llm = self.settings.parts.llm_answers
        if uses_llm and (problem := unreadable_choices(labels, self.models.llm)):
            raise UsageError(problem)

    def run(self, rows: Iterable[Row]) -> Iterator[Result]:
        """Answer rows in batches, as they come, and yield the results in the same order."""
        for window in windows(self._items(rows)):
            yield from pipeline.answer(window, self.settings, self.models, self._pool)

    def describe_all(self, rows: Iterable[Row]) -> Iterator[Result]:
        for window in windows(self._items(rows)):
            yield from pipeline.describe(window, self.settings, self.models)

    def _items(self, rows: Iterable[Row]) -> Iterator[Item]:
        for number, row in enumerate(rows, 1):
            yield self._described(row if isinstance(row, Item) else item_from_row(row, number))

    def _described(self, item: Item) -> Item:
        return self.descriptions.apply(item) if self.descriptions else item
