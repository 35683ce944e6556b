"""What Ray costs: against a local run, and on the driver, which bounds a large cluster.

python benchmarks/scale.py overhead --photos FOLDER
python benchmarks/scale.py driver --photos FOLDER
"""

import argparse
import functools
import json
import multiprocessing
import os
import tempfile
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import workloads
from processes import timed

from wordsight import api
from wordsight.cli.main import run
from wordsight.files.images import decode
from wordsight.models.protocols import Completion
from wordsight.records import Reply

IMAGES = 500
DRIVER_SIZES = (300, 3000)
REPLY = json.dumps({"choices": [{"message": {"content": "dog"}, "finish_reason": "stop"}]}).encode()


def overhead(photos: Path, scratch: Path) -> None:
    rows = workloads.asked(workloads.photos(photos, IMAGES, scratch / "photos"), 1)
    table = workloads.saved(rows, scratch / "rows.jsonl")
    timed("-m", "wordsight", "ask", table, "--limit", 1)  # downloads and converts the models
    runs = []
    for options in ([], ["--ray", "local"], ["--ray", "local", "--workers", "2"]):
        output = scratch / f"{len(runs)}.jsonl"
        seconds, gigabytes, _ = timed("-m", "wordsight", "ask", table, "-o", output, *options)
        runs.append(
            (seconds, [json.loads(row)["answer"] for row in output.read_text().splitlines()])
        )
        same = sum(a == b for a, b in zip(runs[0][1], runs[-1][1], strict=True))
        print(
            f"{' '.join(options) or f'local ({gigabytes:.1f} GB)'}: {seconds:.1f} s, "
            f"{seconds / runs[0][0] - 1:+.1%}, {same} of {IMAGES} answers the same",
            flush=True,
        )


class InstantVision:
    """Fetches each image once, as a real one does, and names it."""

    name = identity = "instant"

    def complete(self, requests):
        for picture in {p for each in requests if each.reply_start for p in each.pictures}:
            decode(picture.source, 8)
        return [Completion((Reply(each.pictures[0].sha256[:8], -1.0),)) for each in requests]


class InstantServer(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", str(len(REPLY)))
        self.end_headers()
        self.wfile.write(REPLY)

    def log_message(self, *arguments):
        pass


def driver(photos: Path, scratch: Path) -> None:
    """This process is the driver. The difference between two sizes leaves out the start."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), InstantServer)
    multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True).start()
    api.Wordsight = functools.partial(api.Wordsight, vision=InstantVision())
    hosted = ["--llm", "openai:instant", "--base-url", f"http://127.0.0.1:{server.server_port}/v1"]
    spent = []
    for count in (DRIVER_SIZES[0] // 10, *DRIVER_SIZES):  # the first pays for the imports
        os.environ["WORDSIGHT_CACHE"] = str(scratch / f"cache{count}")
        folder, output = scratch / str(count), scratch / f"{count}.jsonl"
        workloads.photos(photos, count, folder)
        started = time.process_time()
        if run(["ask", str(folder), "What is it?", "-o", str(output), "--ray", "local", *hosted]):
            raise SystemExit("the run failed")
        spent.append(time.process_time() - started)
    each = (spent[2] - spent[1]) / (DRIVER_SIZES[1] - DRIVER_SIZES[0])
    saved = sum(path.stat().st_size for path in scratch.glob(f"*{count}.jsonl*")) / count
    print(
        f"for each image and question: {1000 * each:.1f} ms of the driver, {saved:.0f} bytes saved"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["overhead", "driver"])
    parser.add_argument("--photos", type=Path, required=True, help="a folder of .jpg files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        {"overhead": overhead, "driver": driver}[arguments.measure](arguments.photos, Path(name))
