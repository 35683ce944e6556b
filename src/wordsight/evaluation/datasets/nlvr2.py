"""NLVR2 (Suhr et al.): is a sentence true of a pair of images?"""

from collections.abc import Sequence

from wordsight.evaluation.datasets import wording
from wordsight.evaluation.datasets.benchmark import Problem, Split
from wordsight.evaluation.datasets.data_folder import (
    DataFolder,
    check_split,
    parsing,
    read_json_lines,
)
from wordsight.evaluation.datasets.labelled import LabelledBenchmark
from wordsight.evaluation.metrics.marks import Mark, Metric, mean


class Nlvr2(LabelledBenchmark):
    name = "nlvr2"
    protocol = "accuracy"
    default_split = "test1"
    wording = wording.NLVR2

    def read(self, data: DataFolder, split: str) -> Split:
        check_split(split, ["train", "dev", "test1", "test2"])
        return Split(self._cases(data, split), lambda fold: self._cases(data, "train"))

    def _cases(self, data: DataFolder, split: str) -> list[Problem]:
        path = data.file(f"{split}.json")
        cases = []
        with parsing(path):
            for row in read_json_lines(path):
                image_set, pair, _ = row["identifier"].rsplit("-", 2)
                left, right = (data.image(f"{image_set}-{pair}-img{at}.png") for at in (0, 1))
                item = self.item(row["identifier"], left, row["sentence"], right)
                # The pairs of a set share their sentences, so the set is what is independent.
                cases.append(Problem(item, image_set, self.wording.references(row.get("label"))))
        return cases

    def metrics(self, marks: Sequence[Mark]) -> dict[str, Metric]:
        sentences: dict[tuple[str, str], list[int]] = {}
        for at, mark in enumerate(marks):
            image_set, _, sentence = mark.id.rsplit("-", 2)
            sentences.setdefault((image_set, sentence), []).append(at)
        all_right = {
            pairs[0]: float(all(marks[at].score for at in pairs)) for pairs in sentences.values()
        }
        common = super().metrics(marks)
        consistency = mean([all_right.get(at) for at in range(len(marks))])
        return {"accuracy": common["accuracy"], "consistency": consistency} | common
