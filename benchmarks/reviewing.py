"""What learning while reviewing gains, and how quick the app is on a large run.

python benchmarks/reviewing.py simulate FOLDER...   # each with items.jsonl and labels.txt
python benchmarks/reviewing.py grid RESULTS.jsonl
python benchmarks/reviewing.py learn RESULTS.jsonl
"""

import argparse
import hashlib
import itertools
import json
import os
import random
import shutil
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import httpx2
import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright
from processes import served, stopwatch

from wordsight import Wordsight
from wordsight.files.corrections import Corrections
from wordsight.files.images import Picture
from wordsight.files.results import read_results, write_results
from wordsight.models.vectors import image_vectors
from wordsight.records import SeenImage
from wordsight.review.learning import learn as relabel
from wordsight.review.saving import save_answers
from wordsight.review.state import Review

STEP = 25  # answers between two presses of Learn
REPORTED = (25, 50, 100)
RANDOM_ORDERS = 10
GRID_ROWS = 100_000
LEARN_ROWS = 10_000


def simulate(arguments):
    """Accuracy with the reviewed rows included. The reviewer is never wrong.

    The way of learning was chosen by its score on each set's first half, so the second is scored.
    """
    sight = Wordsight(effort="low")
    for folder in arguments.folders:
        items = list(map(json.loads, (folder / "items.jsonl").read_text().splitlines()))
        labels = (folder / "labels.txt").read_text().splitlines()
        truths = [item["label"] for item in items]
        rows = [{"image": folder / item["image"]} for item in items]
        results = list(sight.classify_all(rows, labels))
        start = accuracy([result.answer for result in results], truths)
        print(f"{folder.name}, {len(items)} rows: {start:.1f} before any review")
        for matcher, name in [(None, "without learning"), (sight.models.matcher, "learning")]:
            for order, seeds in [("doubtful first", [None]), ("at random", range(RANDOM_ORDERS))]:
                runs = np.array([review(results, truths, matcher, seed) for seed in seeds])
                cells = [
                    f"{m:.1f} (sd {s:.1f})" for m, s in zip(runs.mean(0), runs.std(0), strict=True)
                ]
                print(f"  {order}, {name}, after {REPORTED}: {', '.join(cells)}", flush=True)


def accuracy(given, truths):
    return 100 * np.mean((np.array(given) == np.array(truths))[len(truths) // 2 :])


def review(results, truths, matcher, seed):
    """With no seed, the rows come as the grid shows them: the least confident first."""
    with tempfile.TemporaryDirectory() as folder:
        run = Review(results, Corrections(Path(folder, "corrections.csv")))
        entries, scores = run.entries.all, []
        shuffled = random.Random(seed).sample(entries, len(entries))

        def standing(entry):
            return run.learned.get(entry.number, [(entry.answer, entry.confidence or 0.0)])[0]

        for done in range(STEP, max(REPORTED) + 1, STEP):
            order = sorted(entries, key=lambda e: standing(e)[1]) if seed is None else shuffled
            chosen = [entry for entry in order if entry.number not in run.answers][:STEP]
            save_answers(run, {entry: truths[entry.row] for entry in chosen})
            if matcher:
                relabel(run, "", matcher)
            if done in REPORTED:
                given = [run.answers.get(e.number, standing(e)[0]) for e in entries]
                scores.append(accuracy(given, truths))
        return scores


def repeated(path, count):
    """Real rows over and over. A text of its own makes each a different post."""
    for number, row in zip(range(count), itertools.cycle(read_results(path)), strict=False):
        yield replace(
            row, id=str(number), trace=replace(row.trace, text=f"post {number}"), columns={}
        )


def grid(arguments):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        large = Path(folder, "large.jsonl")
        write_results([large], repeated(arguments.results, GRID_ROWS))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, started = browser.new_page(), time.perf_counter()

        def report(step, done):
            nonlocal started
            page.wait_for_function(f"() => {done}")
            print(f"{step}: {time.perf_counter() - started:.2f} s", flush=True)
            started = time.perf_counter()

        drawn = "document.images.length && [...document.images].every((i) => i.naturalWidth)"
        says = "document.getElementById('{}').textContent.startsWith('{}')".format
        with served(large) as url:
            report(f"start the server on {GRID_ROWS:,} rows", "true")
            page.goto(url)
            report("open the grid, with its thumbnails", drawn)
            page.keyboard.press("End")
            report("go to the last row", drawn)
            page.locator("#counts button").nth(1).click()
            report("filter by a label", f"!{says('tally', f'{GRID_ROWS:,}')} && {drawn}")
            for key in ("a", "Enter"):
                page.keyboard.press(key)
            report("accept and save a screenful", says("saving", "Saved"))
            page.locator("#counts button").first.click()
            page.get_by_label("Search").fill(str(GRID_ROWS - 1))
            report("search", f"!{says('tally', f'{GRID_ROWS:,}')}")
            page.goto(f"{url}/summary", timeout=0)
            report("open the summary", "true")


def learn(arguments):
    """The cache is filled with random vectors, which take as long to read and to fit as any."""
    matcher = Wordsight().models.matcher
    width, generator = matcher.embed(["width"]).shape[1], np.random.default_rng(0)

    def embed_images(pixels):
        vectors = generator.standard_normal((len(pixels), width), np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    with tempfile.TemporaryDirectory() as folder:
        os.environ["WORDSIGHT_CACHE"], large = folder, Path(folder, "large.jsonl")
        hashes = [hashlib.sha256(str(n).encode()).hexdigest() for n in range(LEARN_ROWS)]
        stand_in = SimpleNamespace(
            name="random", identity=matcher.identity, side=8, embed_images=embed_images
        )
        pixels = Image.effect_noise((8, 8), 50)
        image_vectors(stand_in, [Picture(sha256, pixels) for sha256 in hashes])
        rows = [
            replace(row, trace=replace(row.trace, images=(SeenImage(None, sha256),)))
            for row, sha256 in zip(repeated(arguments.results, LEARN_ROWS), hashes, strict=True)
        ]
        write_results([large], rows)
        with served(large, cache=folder) as url, httpx2.Client(timeout=60, trust_env=False) as http:
            api = url.replace("/review/", "/api/reviews/")
            changes = [{"number": n + 1, "answer": rows[n].answer, "was": None} for n in range(100)]
            http.patch(f"{api}/answers", json={"changes": changes}).raise_for_status()

            def press():
                http.post(f"{api}/learned", json={}).raise_for_status()
                http.get(f"{url}/rows?variable=").raise_for_status()

            first, *later = (stopwatch(press) for _ in range(6))
    print(f"{LEARN_ROWS:,} rows, 100 reviewed: {first:.2f} s at first", end=", ")
    print(f"then {statistics.median(later):.2f} s (median of {len(later)})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    for command in (simulate, grid, learn):
        subparser = commands.add_parser(command.__name__)
        subparser.set_defaults(run=command)
        if command is simulate:
            subparser.add_argument("folders", type=Path, nargs="+")
        else:
            subparser.add_argument("results", type=Path, help="labelled photos, to repeat")
    parsed = parser.parse_args()
    parsed.run(parsed)
