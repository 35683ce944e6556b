"""Hateful Memes (Kiela et al.) and MAMI's sub-task A (Fersini et al.)."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from wordsight.errors import UsageError
from wordsight.evaluation.datasets import wording
from wordsight.evaluation.datasets.benchmark import Prediction, Problem, Split
from wordsight.evaluation.datasets.data_folder import (
    DataFolder,
    check_split,
    parsing,
    read_json_lines,
    read_lines,
)
from wordsight.evaluation.datasets.labelled import LabelledBenchmark
from wordsight.evaluation.metrics.marks import Mark, Metric, auroc
from wordsight.records import Item


class HatefulMemes(LabelledBenchmark):
    name = "hateful-memes"
    protocol = "accuracy"
    default_split = "dev"
    wording = wording.HATEFUL_MEMES
    positive = wording.label("1")

    def read(self, data: DataFolder, split: str) -> Split:
        seen = ["dev_seen", "dev_unseen", "test_seen", "test_unseen"]
        check_split(split, ["train", "dev", "test", *seen])
        return Split(self._cases(data, split), lambda fold: self._cases(data, "train"))

    def _cases(self, data: DataFolder, split: str) -> list[Problem]:
        # The second release renamed the first one's dev and test to dev_seen and test_seen.
        stem = split.removesuffix("_seen")
        names = [split, f"{stem}_seen", stem] if stem in ("dev", "test") else [split]
        path = data.file(*(f"{name}.jsonl" for name in dict.fromkeys(names)))
        cases = []
        with parsing(path):
            for row in read_json_lines(path):
                item = self.item(_meme_id(row["id"]), data.image(row["img"]), row["text"])
                cases.append(Problem(item, item.id, self.wording.references(row.get("label"))))
        return cases

    def metrics(self, marks: Sequence[Mark]) -> dict[str, Metric]:
        common = super().metrics(marks)
        return {"accuracy": common["accuracy"]} | auroc(marks, self.positive) | common

    def read_submission(self, path: Path) -> Iterable[tuple[str, Prediction]]:
        for row in csv.DictReader(read_lines(path)):
            if row["label"]:
                odds = {self.positive: float(row["proba"])} if row.get("proba") else {}
                label = self.wording.label(row["label"])
                yield _meme_id(row["id"]), Prediction(label, shaped=True, probabilities=odds)

    def submission(self, predictions: Sequence[tuple[Item, Prediction]]) -> str:
        lines = ["id,proba,label\n"]
        for item, prediction in predictions:
            code = self.wording.code(prediction.text)
            lines.append(f"{item.id},{prediction.probabilities.get(self.positive, code)},{code}\n")
        return "".join(lines)


def _meme_id(written: str | int) -> str:
    """The releases write one id as 1235 and as "01235"."""
    return str(int(written))


class Mami(LabelledBenchmark):
    name = "mami"
    protocol = "sub-task A macro-F1"
    default_split = "test"
    wording = wording.MAMI
    separator = "\t"
    submission_suffix = ".txt"

    def read(self, data: DataFolder, split: str) -> Split:
        check_split(split, ["train", "test"])
        return Split(self._cases(data, split), lambda fold: self._cases(data, "train"))

    def _cases(self, data: DataFolder, split: str) -> list[Problem]:
        path = data.file("training.csv" if split == "train" else "Test.csv")
        labels = self._test_labels(data) if split == "test" else {}
        cases = []
        with parsing(path):
            # A line at a time, so that a stray quote in one meme cannot swallow the next.
            header, *rows = (next(csv.reader([line], delimiter="\t")) for line in read_lines(path))
            for row in (dict(zip(header, cells, strict=False)) for cells in rows):
                meme = row["file_name"]
                if labels and meme not in labels:
                    raise UsageError(f"test_labels.txt has no label for {meme}")
                item = self.item(meme, path.parent / meme, row["Text Transcription"])
                code = labels.get(meme, row.get("misogynous"))
                cases.append(Problem(item, meme, self.wording.references(code)))
        return cases

    def _test_labels(self, data: DataFolder) -> dict[str, str]:
        if not data.has("test_labels.txt"):
            return {}
        with parsing(path := data.file("test_labels.txt")):
            rows = map(str.split, read_lines(path))
            return {meme: self.wording.label(code) for meme, code, *_ in rows}

    def metrics(self, marks: Sequence[Mark]) -> dict[str, Metric]:
        common = super().metrics(marks)
        return {"macro_f1": common["macro_f1"]} | auroc(marks, self.wording.label("1")) | common
