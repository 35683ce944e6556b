"""Measure question rewriting. DATA holds A-OKVQA's aokvqa_v1p0_val.json and descriptions.jsonl.

python benchmarks/rewriting.py speed DATA
python benchmarks/rewriting.py fluency DATA MODEL...
python benchmarks/rewriting.py ceiling RESULTS.jsonl...
"""

import json
import os
import random
import sys
import tempfile
import time
from pathlib import Path

from scipy.stats import binomtest

from wordsight import Wordsight
from wordsight.cases import Case
from wordsight.evaluation.metrics.answers import with_number_words
from wordsight.models.cached import complete_cached
from wordsight.models.protocols import Request
from wordsight.reason.rewriting.edits import edited, possible_edits
from wordsight.reason.rewriting.search import FLUENCY_PROMPT, rewrite, slor
from wordsight.reason.steps import Context
from wordsight.records import Item, Observation


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def questions(data, count):
    words = {row["image"]: row["description"] for row in lines(Path(data, "descriptions.jsonl"))}
    rows = json.loads(Path(data, "aokvqa_v1p0_val.json").read_text())[:count]
    return [(row["question"], words[f"{row['image_id']:012d}.jpg"]) for row in rows]


def seconds(sight, pairs):
    """To rewrite these as one batch, with an empty cache."""
    cases = [Case(Item(question=q), observations=[Observation("caption", d)]) for q, d in pairs]
    with tempfile.TemporaryDirectory() as os.environ["WORDSIGHT_CACHE"]:
        start = time.perf_counter()
        rewrite(cases, Context(sight.settings, sight.models))
        return time.perf_counter() - start


def speed(data):
    pairs = questions(data, 64)
    question, description = (" ".join(texts).split() for texts in zip(*pairs, strict=True))
    long = [(" ".join(question[:60]), " ".join(description[:200]))]
    for method in ("rq", "rq-paper"):
        sight = Wordsight(method=method)
        seconds(sight, pairs[:4])  # loads the models
        batched = seconds(sight, pairs) / len(pairs)
        alone = sum(seconds(sight, [pair]) for pair in pairs[:12]) / 12
        print(
            f"{method}: {batched * 1000:.0f} ms each in a batch, {alone * 1000:.0f} ms alone, "
            f"{seconds(sight, long):.2f} s for 60 words with a description of 200"
        )


def fluency(data, *names):
    """How often a model prefers an edit that keeps a phrase's type to one that changes it."""
    sight, chance = Wordsight(method="rq-paper", rq_without=["syntax"]), random.Random(0)
    requests = []
    for question, description in questions(data, 500):
        asked, seen = sight.models.aids.parser.parse([question, description])
        edits = possible_edits(question, asked.phrases, seen.phrases, sight.settings)
        sound = [edit for edit in edits if edit.old.kind == edit.new.kind]
        pairs = [(a, b) for a in sound for b in edits if b.old == a.old and b not in sound]
        if pairs:
            texts = tuple(edited(question, [edit]).text for edit in chance.choice(pairs))
            requests.append(Request(FLUENCY_PROMPT, options=texts))
    for name in names:
        done = complete_cached(Wordsight(rq_fluency=name).models.aids.fluency, requests)
        values = [list(map(slor, r.options, c.scores)) for r, c in zip(requests, done, strict=True)]
        test = binomtest(sum(sound > broken for sound, broken in values), len(values))
        low, high = test.proportion_ci()
        print(f"{name}: {test.statistic:.1%} ({low:.1%} to {high:.1%}) of {test.n}")


def ceiling(*paths):
    """A diagnostic, not a result: the best candidate, picked with A-OKVQA's answer key."""
    for path in paths:
        scores = [
            max(
                (
                    min(1, row["grading"]["references"].count(with_number_words(each["text"])) / 3)
                    for each in row["candidates"]
                ),
                default=0,
            )
            for row in lines(path)
            if "direct_answer" in row["grading"]["scores"]
        ]
        print(f"{path}: {100 * sum(scores) / len(scores):.1f} by answer key, n = {len(scores)}")


if __name__ == "__main__":
    {"speed": speed, "fluency": fluency, "ceiling": ceiling}[sys.argv[1]](*sys.argv[2:])
