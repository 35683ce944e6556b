"""MVSA-Single (Niu et al.): the sentiment of posts, in the ten folds of Cheema et al."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import chardet

from wordsight.evaluation.datasets import wording
from wordsight.evaluation.datasets.benchmark import Problem, Split
from wordsight.evaluation.datasets.data_folder import DataFolder, check_split, parsing, read_lines
from wordsight.evaluation.datasets.folds import cross_validation
from wordsight.evaluation.datasets.labelled import LabelledBenchmark
from wordsight.evaluation.metrics.marks import Mark, Metric, fold_mean

FOLDS = 10
PAIR_LIST = "valid_pairlist.txt"


class Mvsa(LabelledBenchmark):
    name = "mvsa"
    protocol = "mean accuracy over ten folds"
    default_split = "test"
    wording = wording.MVSA
    learns = True

    def read(self, data: DataFolder, split: str) -> Split:
        check_split(split, ["val", "test"])
        if split == "test" and not (data.has(PAIR_LIST) or data.has("test_1.txt")):
            note = f"our own folds, as there is no {PAIR_LIST}"
            return cross_validation(self._joint_labels(data), FOLDS, seed=0, note=note)
        with parsing(path := data.file(PAIR_LIST)):
            rows = [line.split(",") for line in read_lines(path)]
            posts = [self._case(data, post, self.wording.label(code)) for post, code, *_ in rows]

        def part(name: str, fold: str) -> list[Problem]:
            with parsing(path := data.file(f"{name}_{fold}.txt")):
                return [replace(posts[int(row)], fold=fold) for row in read_lines(path)]

        cases: dict[str, Problem] = {}
        for fold in range(1, FOLDS + 1):
            for case in part(split, str(fold)):
                unique = f"{case.group}:{fold}" if case.group in cases else case.group
                cases[unique] = replace(case, item=replace(case.item, id=unique))
        # Spread over the folds, so that the first few items are not all of one fold.
        order = {post.group: at for at, post in enumerate(posts)}
        in_order = sorted(cases.values(), key=lambda case: order[case.group])
        return Split(in_order, lambda fold: part("train", fold))

    def _joint_labels(self, data: DataFolder) -> list[Problem]:
        """Neutral yields to the other label, and a post with opposite labels is dropped."""
        cases = []
        with parsing(path := data.file("labelResultAll.txt")):
            for post, pair in map(str.split, read_lines(path)[1:]):
                opinions = set(map(self.wording.label, pair.split(","))) - {"neutral"}
                if len(opinions) < 2:
                    cases.append(self._case(data, post, next(iter(opinions), "neutral")))
        return cases

    def _case(self, data: DataFolder, post: str, label: str) -> Problem:
        item = self.item(post, data.image(f"data/{post}.jpg"), "")
        if data.has(f"{post}.txt"):
            item = replace(item, text=_post_text(data.file(f"{post}.txt")))
        else:
            item = replace(item, problem=f"expected the post's text at {data.root}/data/{post}.txt")
        return Problem(item, post, (label,))

    def metrics(self, marks: Sequence[Mark]) -> dict[str, Metric]:
        return {"fold_accuracy": fold_mean(marks)} | super().metrics(marks)


def _post_text(path: Path) -> str:
    """The publishers saved some posts as GB18030."""
    found = chardet.detect(
        path.read_bytes(), include_encodings=("utf-8", "gb18030"), no_match_encoding="gb18030"
    )
    return path.read_text(found["encoding"], errors="replace").strip()
