"""The installed command, on real photos, with real small models."""

import csv
import json
import subprocess
import sys
from pathlib import Path

from wordsight import Wordsight

EXAMPLES = Path(__file__).parents[1] / "examples"
SMALL = ["--llm", "google/flan-t5-small", "--vision", "HuggingFaceTB/SmolVLM-256M-Instruct"]


def wordsight(*arguments):
    command = [sys.executable, "-m", "wordsight", *map(str, arguments), *SMALL]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_a_folder_is_questioned_and_labelled(tmp_path):
    wordsight("ask", EXAMPLES, "What is the main object?", "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        answers = {row["id"]: row["answer"] for row in csv.DictReader(file)}
    assert answers["cat.jpg"] == "cat"
    assert answers["coffee.jpg"] in ("coffee", "cup", "coffee cup", "cup of coffee")

    rows = wordsight("classify", EXAMPLES, "--labels", "vehicle,animal,drink", "--json")
    labels = [json.loads(row)["answer"] for row in rows.splitlines()]
    assert labels == ["animal", "drink", "vehicle"]


def test_a_chat_model_gives_a_short_answer():
    sight = Wordsight(llm="HuggingFaceTB/SmolLM2-135M-Instruct")
    result = sight.ask(None, "What animal is this?", description="A photo of a dog on a beach.")
    assert result.answer == "dog"
