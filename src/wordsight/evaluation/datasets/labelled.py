"""What the benchmarks with a fixed set of labels share: a submission of `id,label` lines."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar

from wordsight.evaluation.datasets.benchmark import Benchmark, Prediction
from wordsight.evaluation.datasets.data_folder import read_lines
from wordsight.evaluation.datasets.wording import Wording
from wordsight.records import Item


class LabelledBenchmark(Benchmark):
    wording: ClassVar[Wording]
    separator: ClassVar[str] = ","

    def item(self, item_id: str, image: Path, text: str, image2: Path | None = None) -> Item:
        question, choices = self.wording.question, self.wording.choices
        return Item(item_id, image, image2, image.name, question, text, choices)

    def read_submission(self, path: Path) -> Iterable[tuple[str, Prediction]]:
        for line in read_lines(path):
            item_id, code, *_ = line.split(self.separator)
            if code.strip():
                yield item_id.strip(), Prediction(self.wording.label(code), shaped=True)

    def submission(self, predictions: Sequence[tuple[Item, Prediction]]) -> str:
        return "".join(
            f"{item.id}{self.separator}{self.wording.code(prediction.text)}\n"
            for item, prediction in predictions
        )
