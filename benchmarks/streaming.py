"""Time and memory of everything but the models, from 10,000 to 100,000 rows.

    python benchmarks/streaming.py [ROWS]...

Each size runs `wordsight ask table.csv -o out.jsonl -o out.csv` in a new process with an empty
cache, and then again. Rows are distinct and have ready-made descriptions; the LLM answers at once.
"""

import functools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from wordsight import api
from wordsight.cli.main import run
from wordsight.models.protocols import Completion
from wordsight.records import Reply

COMMAND = ["ask", "table.csv", "-o", "out.jsonl", "-o", "out.csv"]


class InstantModel:
    name = identity = "instant"
    hosted = False
    prompt_limit = 512

    def count_tokens(self, text):
        return len(text.split())

    def readable(self, text):
        return text

    def complete(self, requests):
        replies = (Reply("a dog", -0.5),)
        return [Completion(replies[: r.replies], (-1.0,) * len(r.options)) for r in requests]


def measure():
    api.Wordsight = functools.partial(api.Wordsight, llm=InstantModel())
    start = time.perf_counter()
    if run(COMMAND):
        sys.exit("the run failed")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(
        json.dumps([time.perf_counter() - start, peak / (1e6 if sys.platform == "darwin" else 1e3)])
    )


def main(sizes):
    print("| Rows | Run | Seconds | ms a row | Peak MB |\n|---|---|---|---|---|")
    for rows in sizes:
        with tempfile.TemporaryDirectory() as folder:
            with Path(folder, "table.csv").open("w") as table:
                table.write("id,description,question\n")
                for n in range(rows):
                    table.write(f"p{n},A photo of a dog on bench number {n}.,What animal is it?\n")
            for name in ("first", "repeated"):
                printed = subprocess.check_output(
                    [sys.executable, Path(__file__).resolve(), "--measure"],
                    cwd=folder,
                    env=os.environ | {"WORDSIGHT_CACHE": folder},
                )
                seconds, peak = json.loads(printed)
                each = 1000 * seconds / rows
                print(
                    f"| {rows:,} | {name} | {seconds:.1f} | {each:.2f} | {peak:.0f} |", flush=True
                )


if __name__ == "__main__":
    if sys.argv[1:] == ["--measure"]:
        measure()
    else:
        main([int(size) for size in sys.argv[1:]] or [10_000, 100_000])
