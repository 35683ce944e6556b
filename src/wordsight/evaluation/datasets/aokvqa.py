"""A-OKVQA (Schwenk et al.). Each question is asked twice: openly, and with its options."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from wordsight.evaluation.datasets.benchmark import Benchmark, Prediction, Problem, Split
from wordsight.evaluation.datasets.data_folder import DataFolder, check_split, parsing
from wordsight.evaluation.metrics import answers
from wordsight.evaluation.metrics.marks import (
    Mark,
    Metric,
    calibration,
    confident_half,
    score_means,
)
from wordsight.records import Item

# As folds, the two parts have separate examples, so that an open prompt never shows options.
DIRECT, CHOICE = "direct_answer", "multiple_choice"
ID_ENDINGS = {DIRECT: "", CHOICE: ":choice"}
DIFFICULT = "difficult"


class Aokvqa(Benchmark):
    name = "aokvqa"
    protocol = "official direct-answer accuracy, difficult questions dropped"
    default_split = "val"
    item_score = DIRECT
    submission_suffix = ".json"
    items_per_question = 2

    def read(self, data: DataFolder, split: str) -> Split:
        check_split(split, ["train", "val", "test"])

        def training(fold: str) -> list[Problem]:
            cases = _cases(data, "train")
            return [case for case in cases if case.fold == fold and case.kind != DIFFICULT]

        return Split(_cases(data, split), training)

    def shape(self, answer: str) -> str:
        return answers.with_number_words(answer)

    def item_scores(self, case: Problem, prediction: Prediction) -> dict[str, float]:
        if case.kind == DIFFICULT:
            return {}
        matches = case.references.count(self.submitted(case.item, prediction))
        if case.fold == CHOICE:
            return {CHOICE: float(matches)}
        return {
            DIRECT: min(1.0, matches / 3),
            "normalised": answers.normalised_accuracy(prediction.text, case.references),
        }

    def metrics(self, marks: Sequence[Mark]) -> dict[str, Metric]:
        return (
            score_means(marks, [DIRECT, CHOICE, "normalised"])
            | confident_half(marks, DIRECT)
            | calibration(marks, CHOICE)
        )

    def read_submission(self, path: Path) -> Iterable[tuple[str, Prediction]]:
        # Read as pairs, since a dictionary would hide a question that is given twice.
        for question_id, parts in json.loads(path.read_bytes(), object_pairs_hook=tuple):
            for part, answer in parts:
                if part in ID_ENDINGS and answer is not None:
                    yield question_id + ID_ENDINGS[part], Prediction(str(answer), shaped=True)

    def submission(self, predictions: Sequence[tuple[Item, Prediction]]) -> str:
        questions: dict[str, dict[str, str]] = {}
        for item, prediction in predictions:
            parts = questions.setdefault(item.id.removesuffix(ID_ENDINGS[CHOICE]), {})
            parts[CHOICE if item.choices else DIRECT] = self.submitted(item, prediction)
        return json.dumps(questions)


def _cases(data: DataFolder, split: str) -> list[Problem]:
    path = data.file(f"aokvqa_v1p0_{split}.json")
    cases = []
    with parsing(path):
        for row in json.loads(path.read_bytes()):
            group, name = str(row["image_id"]), f"{row['image_id']:012d}.jpg"
            image = data.image(f"{split}2017/{name}")
            item = Item(row["question_id"], image, image_name=name, question=row["question"])
            kind = DIFFICULT if row.get("difficult_direct_answer") else ""
            written = tuple(row.get("direct_answers") or ())
            cases.append(Problem(item, group, written, fold=DIRECT, kind=kind))

            item = replace(item, id=item.id + ID_ENDINGS[CHOICE], choices=tuple(row["choices"]))
            right = row.get("correct_choice_idx")
            option = () if right is None else (item.choices[right],)
            cases.append(Problem(item, group, option, fold=CHOICE))
    return cases
