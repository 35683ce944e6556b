"""Measure reading, or fit its weights: python benchmarks/reading.py DATA FOLDER [--fit]

DATA has `receipts/items.jsonl` (SROIE) and COCO photos in `photos` and `tags/images`. FOLDER gets
the drawn cases. Images alternate between the half that weights are fitted on and the half that is
reported. The questions in `reading_photos.jsonl` are model-labelled; a null there is an answer
that is not printed in the photo.
"""

import argparse
import json
import os
import random
import re
import statistics
import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import reading_cases as drawn
from processes import stopwatch, timed

from wordsight import Wordsight, methods
from wordsight.files.tables.values import canonical
from wordsight.reason.reading.step import read_answers
from wordsight.records import Item

RECEIPT_TYPES = {"total": "number", "date": "date", "company": "text"}
ABSENT = [
    ("What is the total amount on this receipt?", "number"),
    ("What is the date on this receipt?", "date"),
    ("What is the name of the company that issued this receipt?", "text"),
]


class Known(NamedTuple):
    kind: str
    item: Item
    answer: str | None


def known(kind: str, image: Path, question: str, answer_type, answer) -> Known:
    return Known(kind, Item(image=image, question=question, answer_type=answer_type), answer)


def cases(data: Path, folder: Path, half: int) -> list[Known]:
    def in_half(table: Path) -> list[dict]:
        rows = list(map(json.loads, table.read_text("utf-8").splitlines()))
        images = sorted({row["image"] for row in rows})[half::2]
        return [row for row in rows if row["image"] in images]

    found = []
    for row in in_half(data / "receipts/items.jsonl"):
        kind = RECEIPT_TYPES[row["kind"]]
        image, answer = data / "receipts" / row["image"], canonical(row["answers"][0], kind)
        found.append(known(row["kind"], image, row["question"], kind, answer))
    for row in in_half(Path(__file__).with_name("reading_photos.jsonl")):
        kind = "street" if row["answer"] else "not printed"
        found.append(known(kind, data / row["image"], row["question"], None, row["answer"]))
    photos = sorted([*data.glob("photos/*.jpg"), *data.glob("tags/images/*.jpg")])[half::2]
    found += [known("absent", photo, *asked, None) for photo in photos for asked in ABSENT]
    folder.mkdir(parents=True, exist_ok=True)
    chance = random.Random(half)
    plain = [drawn.chart] * 18 + [drawn.invoice] * 4 + [drawn.ticket] * 3 + [drawn.screen] * 3
    for n, draw in enumerate(
        plain + [drawn.sign] * 16 + [drawn.meme] * 3 + [drawn.signs] * 8 + [drawn.letter] * 12
    ):
        path = folder / f"{half}-{n}.png"
        ground = [chance.choice(photos)] if draw in (drawn.sign, drawn.signs, drawn.meme) else []
        found += [known(draw.__name__, path, *each) for each in draw(path, chance, *ground)]
    return found


def is_right(case: Known, answer: str | None) -> bool:
    """Text may differ in case and spacing, and a company in a tenth of its characters."""
    if not (answer and case.answer):
        return not (answer or case.answer)
    if case.item.answer_type == "number" or case.kind == "total":
        return float(canonical(answer, "number") or "nan") == float(case.answer)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", case.answer) and not case.item.answer_type:
        return canonical(answer, "date") == case.answer
    if case.kind == "company":
        return edit_distance(answer.upper(), case.answer.upper()) <= len(case.answer) / 10
    return re.sub(r"\W", "", answer.upper()) == re.sub(r"\W", "", case.answer.upper())


def edit_distance(one: str, other: str) -> int:
    row = list(range(len(other) + 1))
    for i, a in enumerate(one, 1):
        corner, row[0] = row[0], i
        for j, b in enumerate(other, 1):
            corner, row[j] = row[j], min(row[j] + 1, row[j - 1] + 1, corner + (a != b))
    return row[-1]


def share(marks: list[bool]) -> str:
    """With Wilson's 95% interval."""
    n, right = len(marks), sum(marks)
    middle, reach = right + 1.92, 1.96 * (right * (n - right) / n + 0.96) ** 0.5
    low, high = (abs(middle + sign * reach) / (n + 3.84) for sign in (-1, 1))
    return f"{right} of {n}, {right / n:.0%} ({low:.0%} to {high:.0%})"


def report(asked: list[Known], effort: str, mistakes: bool) -> None:
    sight, marks, by_confidence = Wordsight(effort=effort), defaultdict(list), defaultdict(list)
    groups = defaultdict(list)
    for case in asked:
        groups[case.kind, case.item.answer_type].append(case)
    for (kind, _), group in groups.items():
        for case, result in zip(group, sight.run([each.item for each in group]), strict=True):
            answer = result.answer if kind != "not printed" or result.trace.span else None
            marks[kind].append(right := is_right(case, answer))
            if case.answer:
                by_confidence["flagged" if result.needs_review else "not flagged"].append(right)
                band = min(int((result.confidence or 0) * 5), 4) * 20
                by_confidence[f"confidence {band} to {band + 20}%"].append(right)
            if mistakes and not right:
                print(case.item.image.name, case.item.question, case.answer, result.candidates[:2])
    for name, each in (*marks.items(), *sorted(by_confidence.items())):
        print(f"{name:<24}{share(each)}")


def fields_of_receipts(asked: list[Known], count: int) -> list[Known]:
    fields = [case for case in asked if case.kind in RECEIPT_TYPES]
    images = list(dict.fromkeys(case.item.image for case in fields))[:count]
    return [case for image in images for case in fields if case.item.image == image]


def time_receipts(fields: list[Known]) -> None:
    """One receipt at a time. The first loads the models."""
    sight, seconds = Wordsight(), []
    for start in range(0, len(fields), 3):
        started = time.perf_counter()
        list(sight.run([case.item for case in fields[start : start + 3]]))
        seconds.append(time.perf_counter() - started)
    first, *rest = seconds
    print(f"First receipt {first:.1f} s. The next {len(rest)}: mean {statistics.mean(rest):.2f} s,")
    print(f"from {min(rest):.2f} to {max(rest):.2f} s")


def time_ordinary(data: Path) -> None:
    """The share of the time that goes on reading, for one question about each of 40 photos."""
    spent = []

    def timed_reading(*arguments) -> None:
        spent.append(stopwatch(read_answers, *arguments))

    methods.read_answers = timed_reading
    sight, photos = Wordsight(), sorted(data.glob("photos/*.jpg"))
    sight.ask(Path(__file__).parents[1] / "examples/cat.jpg", "What does the sign say?")  # loads
    questions = ["What is this?", "What is happening?", "Where is this?", "Is it sunny?"]
    files = sorted(data.glob("okvqa/**/*val*questions.json"))
    of_okvqa = [each["question"] for each in json.loads(files[0].read_bytes())["questions"]]
    for name, asked in ("Everyday", questions * 10), ("OK-VQA's first", of_okvqa[:40]):
        with TemporaryDirectory() as os.environ["WORDSIGHT_CACHE"]:
            spent.clear()
            items = [Item(image=p, question=q) for p, q in zip(photos, asked, strict=True)]
            whole = stopwatch(list, Wordsight().run(items))
        print(f"{name} questions: {sum(spent):.2f} s of {whole:.1f} s")


def peer(fields: list[Known]) -> None:
    """The vision model in transformers, which cuts the page into tiles as its makers intend."""
    import torch
    from PIL import Image
    from transformers import AutoModelForImageTextToText, AutoProcessor

    name = Wordsight().settings.vision
    processor = AutoProcessor.from_pretrained(name)
    model = AutoModelForImageTextToText.from_pretrained(name, dtype=torch.bfloat16)
    marks, features, started = defaultdict(list), {}, time.perf_counter()
    for case in fields:
        words = {"type": "text", "text": f"{case.item.question} Give a very brief answer."}
        turn = {"role": "user", "content": [{"type": "image"}, words]}
        prompt = processor.apply_chat_template([turn], add_generation_prompt=True)
        image = Image.open(case.item.image).convert("RGB")
        inputs = processor(text=prompt, images=[image], return_tensors="pt")
        pixels = inputs.pop("pixel_values").bfloat16(), inputs.pop("pixel_attention_mask")
        with torch.inference_mode():
            if case.item.image not in features:  # encoded once for its three questions
                features[case.item.image] = model.get_image_features(*pixels)
            seen = {"image": features[case.item.image]}
            tokens = model.generate(**inputs, mm_encoder_outputs=seen, max_new_tokens=24)
        reply = processor.decode(tokens[0, inputs.input_ids.shape[1] :], skip_special_tokens=True)
        answer = canonical(reply.strip().rstrip("."), case.item.answer_type)
        marks[case.kind].append(is_right(case, answer))
        print(case.answer, "|", reply, file=sys.stderr)
    print(f"{(time.perf_counter() - started) / len(features):.1f} s a receipt")
    for kind, each in marks.items():
        print(f"{kind:<24}{share(each)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fit", action="store_true", help="write the weights")
    parser.add_argument("--time", type=int, metavar="RECEIPTS")
    parser.add_argument("--peer", type=int, metavar="RECEIPTS")
    parser.add_argument("--ordinary", action="store_true", help="time questions about photos")
    parser.add_argument("--mistakes", action="store_true", help="list those of the fitting half")
    parser.add_argument("--untyped", action="store_true", help="ask with no type")
    parser.add_argument("--kinds", nargs="+", help="only these, such as total or chart")
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    asked = cases(options.data, options.folder, half=int(not (options.fit or options.mistakes)))
    asked = [case for case in asked if case.kind in (options.kinds or [case.kind])]
    if options.untyped:
        asked = [case._replace(item=replace(case.item, answer_type=None)) for case in asked]
    if options.fit:
        from reading_fit import fit

        fit(asked, is_right)
    elif options.time and options.child:
        time_receipts(fields_of_receipts(asked, options.time))
    elif options.time:
        run = timed(*sys.argv, "--child")
        print(f"{run.output}Peak memory {run.gigabytes:.2f} GB")
    elif options.ordinary:
        time_ordinary(options.data)
    elif options.peer:
        peer(fields_of_receipts(asked, options.peer))
        print("wordsight, on the same receipts:")
        report(fields_of_receipts(asked, options.peer), options.effort, mistakes=False)
    else:
        report(asked, options.effort, options.mistakes)


if __name__ == "__main__":
    main()
