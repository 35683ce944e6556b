"""Run each page's blocks in order, in a copy of the examples, with real small models."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from docs.pages import PAGES, ROOT, Block, blocks, name_of

SHOWN_ADDRESS = "localhost:8000"
# These would install something, take minutes, or reach a program that the test did not start.
NEVER_RUN = re.compile(r"\bray\b|pip install|benchmarks/|openai:|https?://|localhost")
PROGRAMS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


class Reader:
    """Follows one page."""

    def __init__(self, folder, environment, servers):
        self.where = {"cwd": folder, "env": environment, "text": True}
        self.servers = servers
        self.address = SHOWN_ADDRESS

    def follow(self, block):
        if "serves" in block.notes:
            self.serve(block)
        else:
            printed = self.run(block.language, block.code, block.place)
            promise = block.notes.get("prints", "")
            assert re.search(promise, printed, re.MULTILINE), f"{block.place} printed {printed}"
        if "check" in block.notes:
            self.run("sh", block.notes["check"], f"the check after {block.place}")

    def run(self, language, code, place):
        code = code.replace(SHOWN_ADDRESS, self.address)
        assert not NEVER_RUN.search(code), f"mark {place} as not run"
        command = [*PROGRAMS[language], code]
        done = subprocess.run(command, capture_output=True, timeout=600, **self.where)
        assert done.returncode == 0, f"{place} failed: {done.stderr}"
        return done.stdout

    def serve(self, block):
        assert not NEVER_RUN.search(block.code), f"mark {block.place} as not run"
        command = [*PROGRAMS["sh"], f"exec {block.code.strip()} --port 0"]
        server = subprocess.Popen(command, stderr=subprocess.PIPE, **self.where)
        self.servers.enter_context(server)
        self.servers.callback(server.kill)
        said = ""
        for line in server.stderr:
            said += line
            if ready := re.match(r"Ready at http://([\d.:]+)", line):
                self.address = ready[1]
                return
        pytest.fail(f"{block.place} failed: {said}")


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("docs-cache")


@pytest.fixture
def reader(tmp_path, shared_cache):
    for folder in "examples", "docs/images":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    imported_from = [str(Path(__file__).with_name("small_models")), os.getenv("PYTHONPATH")]
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PYTHONPATH": os.pathsep.join(filter(None, imported_from)),
        "WORDSIGHT_CACHE": str(shared_cache),
    }
    with ExitStack() as servers:
        yield Reader(tmp_path, environment, servers)


def runnable(page):
    for block in blocks(page):
        assert block.language in (*PROGRAMS, "toml", "text"), f"{block.place}: which language?"
        if block.language in PROGRAMS and "not run" not in block.notes:
            yield block


@pytest.mark.parametrize("page", [page for page in PAGES if any(runnable(page))], ids=name_of)
def test_the_examples_do_what_the_page_says(page, reader):
    for block in runnable(page):
        reader.follow(block)


@pytest.mark.parametrize(
    ("code", "notes", "complaint"),
    [
        ("false\ntrue", {}, "failed"),
        ("echo dog", {"prints": "cat"}, "printed dog"),
        ("true", {"check": "test -s labels.csv"}, "the check after"),
        ("echo pip install .", {}, "not run"),
        (f"echo {SHOWN_ADDRESS}", {}, "not run"),
    ],
)
def test_a_broken_promise_is_found(reader, code, notes, complaint):
    with pytest.raises(AssertionError, match=complaint):
        reader.follow(Block("sh", code, "page.md:1", notes))
