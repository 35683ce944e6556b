"""VQAv2 (Goyal et al.) and OK-VQA (Marino et al.), which share their files' layout."""

import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar

from wordsight.errors import UsageError
from wordsight.evaluation.datasets.benchmark import Benchmark, Prediction, Problem, Split
from wordsight.evaluation.datasets.data_folder import DataFolder, check_split, parsing
from wordsight.evaluation.metrics import answers
from wordsight.evaluation.metrics.marks import Mark, Metric, confident_half, mean, score_means
from wordsight.records import Item


class Vqav2(Benchmark):
    name = "vqav2"
    protocol = "official VQA soft accuracy"
    default_split = "val"
    item_score = "official"
    submission_suffix = ".json"
    file_prefix = "v2_"
    subsets: ClassVar[dict[str, str]] = {
        "train": "train2014",
        "val": "val2014",
        "test": "test2015",
        "test-dev": "test-dev2015",
    }

    def read(self, data: DataFolder, split: str) -> Split:
        if split not in self.subsets.values():
            check_split(split, list(self.subsets))
        cases = self._cases(data, self.subsets.get(split, split))
        return Split(cases, lambda fold: self._cases(data, "train2014"))

    def _cases(self, data: DataFolder, subset: str) -> list[Problem]:
        path = data.file(f"{self.file_prefix}OpenEnded_mscoco_{subset}_questions.json")
        notes = None
        if not subset.startswith("test"):
            notes_path = data.file(f"{self.file_prefix}mscoco_{subset}_annotations.json")
            notes = _read_annotations(notes_path)
        folder = subset.replace("-dev", "")
        images: dict[int, tuple[str, Path]] = {}
        cases = []
        with parsing(path):
            for row in json.loads(path.read_bytes())["questions"]:
                question_id, image_id = str(row["question_id"]), row["image_id"]
                if notes is not None and question_id not in notes:
                    raise UsageError(f"{notes_path} has no answers for question {question_id}")
                if image_id not in images:
                    name = f"COCO_{folder}_{image_id:012d}.jpg"
                    images[image_id] = name, data.image(f"{folder}/{name}")
                name, image = images[image_id]
                item = Item(question_id, image, image_name=name, question=row["question"])
                references, raw, kind = notes[question_id] if notes else ((), (), "")
                cases.append(Problem(item, str(image_id), references, raw, kind=kind))
        return cases

    def shape(self, answer: str) -> str:
        return answers.with_digits(answer)

    def item_scores(self, case: Problem, prediction: Prediction) -> dict[str, float]:
        official = answers.official_accuracy(self.submitted(case.item, prediction), case.references)
        written = case.raw_references or case.references
        return {
            "official": official,
            "normalised": answers.normalised_accuracy(prediction.text, written),
            "any_match": float(official > 0),
        }

    def metrics(self, marks: Sequence[Mark]) -> dict[str, Metric]:
        kinds = sorted({mark.kind for mark in marks})
        by_kind = {
            f"type:{kind}": mean([mark.score if mark.kind == kind else None for mark in marks])
            for kind in (kinds if len(kinds) > 1 else [])
        }
        return score_means(marks, marks[0].scores) | by_kind | confident_half(marks, "official")

    def read_submission(self, path: Path) -> Iterable[tuple[str, Prediction]]:
        for row in json.loads(path.read_bytes()):
            yield str(row["question_id"]), Prediction(str(row["answer"]), shaped=True)

    def submission(self, predictions: Sequence[tuple[Item, Prediction]]) -> str:
        return json.dumps(
            [
                {"question_id": int(item.id), "answer": self.submitted(item, prediction)}
                for item, prediction in predictions
            ]
        )


class Okvqa(Vqav2):
    name = "okvqa"
    protocol = "official VQA soft accuracy against stemmed answers"
    file_prefix = ""
    # The papers call the questions on val2014's images the test set.
    subsets: ClassVar[dict[str, str]] = {"train": "train2014", "val": "val2014", "test": "val2014"}

    def shape(self, answer: str) -> str:
        return answers.stemmed(answer)

    def item_scores(self, case: Problem, prediction: Prediction) -> dict[str, float]:
        scores = super().item_scores(case, prediction)
        if case.raw_references:
            text = prediction.text if prediction.shaped else answers.with_digits(prediction.text)
            scores["raw"] = answers.official_accuracy(text, case.raw_references)
        return scores


def _read_annotations(path: Path) -> dict[str, tuple[tuple[str, ...], tuple[str, ...], str]]:
    """References, raw references and answer type, by question."""
    with parsing(path):
        rows = json.loads(path.read_bytes(), object_hook=_slim)["annotations"]
        return {
            str(row["question_id"]): (
                tuple(answer for answer, _ in row["answers"]),
                tuple(raw for _, raw in row["answers"] if raw is not None),
                row.get("answer_type", ""),
            )
            for row in rows
        }


def _slim(fields: dict[str, Any]) -> object:
    """VQAv2 has millions of answers: kept as dictionaries, they would take gigabytes."""
    return (
        (sys.intern(fields["answer"]), fields.get("raw_answer")) if "answer" in fields else fields
    )
