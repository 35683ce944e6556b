"""`--ray local`, as a whole command with real models."""

import ipaddress
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from wordsight.files.cache import features_store

EXAMPLES = Path(__file__).parents[2] / "examples"
LLM, VISION = "google/flan-t5-small", "HuggingFaceTB/SmolVLM-256M-Instruct"
IN_SMALL_WINDOWS = """
from wordsight.__main__ import main
from wordsight.runs import windows
windows.WINDOW_IMAGES = 1
main()
"""


def ask(folder, output, *options, **environment):
    models = ["--llm", LLM, "--vision", VISION, "--precision", "fp32"]
    arguments = ["ask", folder, "What is it?", "What color is it?", "-o", output, *models, *options]
    return subprocess.Popen(
        [sys.executable, "-c", IN_SMALL_WINDOWS, *map(str, arguments)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for(condition, run):
    while not (found := condition()):
        assert run.poll() is None, run.stderr.read()
        time.sleep(0.05)
    return found


def busy_workers():
    found = subprocess.run(["pgrep", "-f", r"^ray::MapWorker.*\.submit"], capture_output=True)
    return list(map(int, found.stdout.split()))


def listening_addresses():
    listed = subprocess.check_output(["ss", "-Hltn"], text=True).splitlines()
    return {line.split()[3].rpartition(":")[0].strip("[]") for line in listed}


def attempts_to_leave():
    """The kernel counts each connection or packet for which the namespace has no route."""
    names, counts = map(str.split, Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(counts[names.index("OutNoRoutes")])


@pytest.mark.isolated(LLM, VISION)
def test_a_killed_worker_costs_no_row_and_nothing_leaves_loopback(tmp_path):
    photos = tmp_path / "photos"
    photos.mkdir()
    for photo in EXAMPLES.glob("*.jpg"):
        for turn in (0, 90):
            Image.open(photo).rotate(turn).save(photos / f"{photo.stem}{turn}.jpg")
    (photos / "damaged.jpg").write_text("not an image")
    here = ask(photos, tmp_path / "here.jsonl", WORDSIGHT_CACHE=str(tmp_path / "cache"))
    assert here.wait() == 1, here.stderr.read()

    run = ask(photos, tmp_path / "ray.jsonl", "--ray", "local", "--workers", "2")
    wait_for(features_store().count, run)
    os.kill(wait_for(busy_workers, run)[0], signal.SIGKILL)
    assert features_store().count() < 6
    addresses = listening_addresses()
    printed, messages = run.communicate()

    assert (run.returncode, printed) == (1, ""), messages
    # Ray says nothing of its own before this. Lines of progress start with the time.
    assert re.match(r"(\d+:\d\d:\d\d .*\n)*On Ray: 2 workers with ", messages)
    assert "A worker died" in messages
    assert "Warning" not in messages
    expected, found = (
        list(map(json.loads, (tmp_path / name).read_text().splitlines()))
        for name in ("here.jsonl", "ray.jsonl")
    )
    assert [row["status"] for row in expected].count("ok") == 12
    for field in ("id", "question", "answer", "error"):
        assert [row[field] for row in found] == [row[field] for row in expected]
    for ours, theirs in zip(found, expected, strict=True):
        assert ours["confidence"] == pytest.approx(theirs["confidence"], abs=1e-3)
        assert ours["trace"]["images"] == theirs["trace"]["images"]
    assert addresses
    assert all(ipaddress.ip_address(each.removeprefix("::ffff:")).is_loopback for each in addresses)
    assert attempts_to_leave() == 0
