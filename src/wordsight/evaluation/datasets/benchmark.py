"""What a benchmark is: items to answer, their references, and its own rules."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from wordsight.errors import UsageError
from wordsight.evaluation.datasets.data_folder import DataFolder
from wordsight.evaluation.metrics.agreement import label_metrics
from wordsight.evaluation.metrics.marks import Mark, Metric
from wordsight.records import Item


@dataclass(frozen=True, slots=True)
class Problem:
    """An item, and beside it all that must never reach its prompt."""

    item: Item
    group: str  # cases that share an image (or its stand-in) share this
    references: tuple[str, ...] = ()  # as the official scorer reads them; none on a test split
    raw_references: tuple[str, ...] = ()  # as people wrote them, where that differs
    fold: str = ""  # cases of one fold draw on one pool of examples
    kind: str = ""  # the answer type

    @property
    def right_answer(self) -> str | None:
        written = Counter(self.raw_references or self.references)
        return written.most_common(1)[0][0] if written else None


@dataclass(frozen=True)
class Split:
    cases: Sequence[Problem]
    training: Callable[[str], Iterable[Problem]]  # by fold; read only if examples are wanted
    note: str = ""  # how the protocol departs from the published one


@dataclass(frozen=True, slots=True)
class Prediction:
    text: str
    shaped: bool = False  # True for another system's submission, which is scored as it stands
    confidence: float | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict)  # by label


class Benchmark:
    """The defaults are those of a task with one right label per item."""

    name: ClassVar[str]
    protocol: ClassVar[str]
    default_split: ClassVar[str]
    item_score: ClassVar[str] = "accuracy"  # the one of `item_scores` behind the headline
    submission_suffix: ClassVar[str] = ".csv"
    learns: ClassVar[bool] = False  # whether its protocol uses the training part unasked
    items_per_question: ClassVar[int] = 1

    def read(self, data: DataFolder, split: str) -> Split:
        raise NotImplementedError

    def shape(self, answer: str) -> str:
        """Put an answer to an open question into the form that the references have."""
        return answer

    def submitted(self, item: Item, prediction: Prediction) -> str:
        return prediction.text if prediction.shaped or item.choices else self.shape(prediction.text)

    def item_scores(self, case: Problem, prediction: Prediction) -> dict[str, float]:
        """From 0 to 1 by name, the official one first. Empty if the case does not count."""
        return {"accuracy": float(self.submitted(case.item, prediction) == case.references[0])}

    def metrics(self, marks: Sequence[Mark]) -> dict[str, Metric]:
        """By name, the headline first."""
        return label_metrics(marks)

    def read_submission(self, path: Path) -> Iterable[tuple[str, Prediction]]:
        raise UsageError(f"{path} is not a results file, and {self.name} has no other format")

    def submission(self, predictions: Sequence[tuple[Item, Prediction]]) -> str:
        raise NotImplementedError
