import os
import random
import shutil
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from scripted import ColourMatcher, ScriptedModel

from wordsight import Wordsight
from wordsight.files.corrections import Corrections
from wordsight.files.images import content_hash
from wordsight.files.inputs import Source
from wordsight.files.results import write_results
from wordsight.records import Candidate, Result, SeenImage, Trace
from wordsight.runs.variables import gathered
from wordsight.web import server
from wordsight.web.app import make_app
from wordsight.web.batcher import Batcher
from wordsight.web.reviews import Reviews

EXAMPLES = Path(__file__).parents[2] / "examples"
PETS = ("cat", "dog", "fox")
# The scripted LLM's odds for "animal", by the row's text.
POSTS = {"purring": 0.9, "morning": 0.55, "lift-off": 0.3}


@pytest.fixture
def cat():
    return EXAMPLES / "cat.jpg"


@pytest.fixture
def sight():
    """The vision model sees a cat, and the LLM believes the words that it is given."""

    def vision(request):
        if request.reply_start:
            return {"a cat on a rug": 0.5}
        return {"cat": 0.5, "fox": 0.3, "dog": 0.1, "animal": 0.01, "thing": 0.01}

    def llm(request):
        asked = request.prompt.split("\n\n")[-1]
        for text, odds in POSTS.items():
            if text in asked:
                return {"animal": odds**2, "thing": (1 - odds) ** 2}
        seen = "fox" if "fox" in asked else "cat"
        return {"cat": 0.02, "fox": 0.02, "dog": 0.02, "animal": 0.02, "thing": 0.01, seen: 0.9}

    return Wordsight(
        vision=ScriptedModel(vision, "eyes"),
        llm=ScriptedModel(llm, "reader"),
        matcher=ColourMatcher(),
    )


@pytest.fixture
def results(sight, tmp_path):
    """Least confident first: gone (an error), coffee (wrong), rocket, cat."""
    shutil.copytree(EXAMPLES, tmp_path / "photos")
    table = tmp_path / "posts.csv"
    table.write_text(
        "id,image,text,label\n"
        "a,photos/cat.jpg,purring,animal\n"
        "b,photos/coffee.jpg,=good morning <b>all</b>,thing\n"
        "c,photos/rocket.jpg,lift-off,thing\n"
        "d,photos/gone.jpg,lost,thing\n"
    )
    path = tmp_path / "results.jsonl"
    write_results([path], sight.run(Source(table, None, ["What is it?"], ["animal", "thing"])))
    return path


@pytest.fixture
def pets(tmp_path):
    """Makes a run of photos named by number: cat, dog, fox in turn, each surer than the last."""

    def make(count, variables=()):
        (tmp_path / "pets").mkdir(exist_ok=True)
        rows = []
        for n in range(count):
            photo = tmp_path / f"pets/{n}.png"
            Image.frombytes("RGB", (4, 4), random.Random(n).randbytes(48)).save(photo)
            trace = Trace(images=(SeenImage(str(photo), content_hash(photo)),), choices=PETS)
            answer, sure = PETS[n % 3], 0.4 + 0.5 * n / count
            others = (Candidate(pet, (1 - sure) / 2) for pet in PETS if pet != answer)
            candidates = (Candidate(answer, sure), *others)
            row = Result(str(n), photo.name, "ok", "answer", "", answer, sure, candidates)
            row = replace(row, trace=trace)
            parts = {name: replace(row, question=f"Which {name}?") for name in variables}
            rows.append(gathered(parts) if parts else row)
        write_results([tmp_path / "pets.jsonl"], rows)
        return tmp_path / "pets.jsonl"

    return make


@pytest.fixture
def serve(sight, tmp_path):
    running = []

    def start(sight=sight, results=None, token=None, port=0, **limits):
        table = tmp_path / "corrections.csv"
        batcher, reviews = Batcher(sight, **limits), Reviews(Corrections(table))
        review = reviews.open_file(results, None).review.run if results else None
        listener = server.listen("127.0.0.1", port)
        instance = server.make_server(make_app(batcher, reviews, token))
        thread = threading.Thread(target=instance.run, args=([listener],), daemon=True)
        url, port = server.address_of(listener), listener.getsockname()[1]
        thread.start()
        running.append(instance)

        def stop():
            instance.should_exit = True
            thread.join(20)

        addresses = {"url": url, "grid": f"{url}/review/{review}", "port": port}
        return SimpleNamespace(**addresses, batcher=batcher, table=table, review=review, stop=stop)

    yield start
    for instance in running:
        instance.should_exit = True


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("the browser tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )


@pytest.fixture
def page(browser):
    """Fails the test on a script error, or on anything that the page's policy had to block."""
    context = browser.new_context()
    page, faults = context.new_page(), []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    yield page
    context.close()
    assert not faults
