"""Time `wordsight score` on generated files of the size of VQAv2's validation split.

Usage: python benchmarks/scoring.py
"""

import itertools
import json
import random
import tempfile
from pathlib import Path

from processes import timed

QUESTIONS, IMAGES, DISTINCT_ANSWERS = 214_354, 40_504, 100_000


def generate(folder: Path) -> None:
    rng = random.Random(0)
    words = [f"The {'t-shirt' if n % 7 else 'two,'} no. {n}" for n in range(DISTINCT_ANSWERS)]
    odds = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    questions, annotations, predictions = [], [], []
    for number in range(QUESTIONS):
        ids = {"question_id": number, "image_id": number % IMAGES}
        likely = rng.choices(words, cum_weights=odds, k=rng.randint(1, 6))
        answers = [
            {"answer": answer, "answer_confidence": "yes", "answer_id": at}
            for at, answer in enumerate(rng.choices(likely, k=10), 1)
        ]
        questions.append(ids | {"question": f"What is next to thing number {number}?"})
        kinds = {"question_type": "what", "answer_type": rng.choice(["yes/no", "number", "other"])}
        note = ids | kinds | {"multiple_choice_answer": likely[0], "answers": answers}
        annotations.append(json.dumps(note))
        predictions.append({"question_id": number, "answer": rng.choice([*likely, "wrong"])})
    files = {
        "v2_OpenEnded_mscoco_val2014_questions.json": json.dumps({"questions": questions}),
        "v2_mscoco_val2014_annotations.json": f'{{"annotations": [{", ".join(annotations)}]}}',
        "predictions.json": json.dumps(predictions),
    }
    for name, text in files.items():
        (folder / name).write_text(text)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        generate(folder := Path(name))
        predictions = ["--predictions", folder / "predictions.json"]
        seconds, gigabytes, summary = timed(
            "-m", "wordsight", "score", "vqav2", "--data", name, *predictions, "--json"
        )
    print(
        f"{json.loads(summary)['n']:,} questions: {seconds:.1f} s, {gigabytes:.2f} GB at the peak"
    )


if __name__ == "__main__":
    main()
