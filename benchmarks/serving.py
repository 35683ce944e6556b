"""How `wordsight serve` scales with clients, and how quickly a large report opens.

python benchmarks/serving.py clients --photos FOLDER
python benchmarks/serving.py report --photos FOLDER --results RESULTS.jsonl --folder SCRATCH
"""

import argparse
import itertools
import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx2
import workloads
from playwright.sync_api import sync_playwright
from processes import served

from wordsight.files.images import content_hash, decode
from wordsight.files.results import read_results, write_results
from wordsight.records import SeenImage
from wordsight.report.page import write_report

CLIENTS = 16
SEEN_PHOTOS = 4
REPORT_ROWS = 10_000
OPENINGS = 3


def load(url, name, clients, requests):
    """Each client sends its next request as soon as it has an answer."""

    def ask(request):
        photo, question = request
        files = {"image": photo.read_bytes()}
        return http.post(f"{url}/api/ask", data={"question": question}, files=files)

    with httpx2.Client(timeout=300, trust_env=False) as http, ThreadPoolExecutor(clients) as pool:
        start = time.perf_counter()
        replies = list(pool.map(ask, requests))
        rate = len(replies) / (time.perf_counter() - start)
    errors = sum(reply.status_code != 200 for reply in replies)
    wait = statistics.median(reply.elapsed.total_seconds() for reply in replies)
    print(
        f"{name}, {clients} at once: n={len(replies)}, {errors} errors, "
        f"{rate:.2f} answers/s, median wait {wait:.2f} s",
        flush=True,
    )
    return rate


def clients(arguments):
    questions = iter(workloads.pointing_questions())
    photos = iter(sorted(arguments.photos.glob("*.jpg")))
    seen = list(itertools.islice(photos, SEEN_PHOTOS))

    def requests(source, count):  # no question is asked twice, so no reply is in the cache
        return [(next(source), next(questions)) for _ in range(count)]

    with served() as url:
        load(url, "warm-up", SEEN_PHOTOS, requests(iter(seen), SEEN_PHOTOS))
        for name, source, alone, together in [
            ("new questions on seen photos", itertools.cycle(seen), 16, 3 * CLIENTS),
            ("new photos", photos, 6, CLIENTS),
        ]:
            one = load(url, name, 1, requests(source, alone))
            many = load(url, name, CLIENTS, requests(source, together))
            print(f"{name}: {many / one:.2f} times the throughput of one client")


def large_results(arguments):
    """Real traces, repeated; each row gets a crop of its own, so no thumbnail is shared."""
    sources = sorted(arguments.photos.glob("*.jpg"))[:100]
    photos = [decode(path, 240).resize((280, 210)) for path in sources]
    rows = itertools.cycle(read_results(arguments.results))
    for number, result in zip(range(REPORT_ROWS), rows, strict=False):
        shift, at = divmod(number, len(photos))
        top, left = divmod(shift, 24)
        path = arguments.folder.absolute() / f"{number}.jpg"
        photos[at].crop((left, top, left + 256, top + 192)).save(path)
        trace = replace(result.trace, images=(SeenImage(str(path), content_hash(path)),))
        yield replace(result, id=str(number), image=path.name, trace=trace)


def report(arguments):
    results, file = arguments.folder / "large.jsonl", arguments.folder / "large.html"
    if not file.exists():
        arguments.folder.mkdir(parents=True, exist_ok=True)
        write_results([results], large_results(arguments))
        write_report(results, file, REPORT_ROWS)
    print(f"{REPORT_ROWS:,} rows, {file.stat().st_size / 1e6:.0f} MB")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(OPENINGS):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(file.absolute().as_uri())
            page.wait_for_function("() => document.images[0]?.naturalWidth > 0")
            opened = time.perf_counter()
            page.get_by_label("Search").fill("9999.jpg")
            page.get_by_text(f"1 of {REPORT_ROWS:,} rows").wait_for()
            searched = time.perf_counter()
            print(f"opened in {opened - start:.2f} s, searched in {searched - opened:.2f} s")
            page.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    for command in (clients, report):
        subparser = commands.add_parser(command.__name__)
        subparser.add_argument("--photos", type=Path, required=True, help="a folder of .jpg files")
        subparser.set_defaults(run=command)
    subparser.add_argument("--results", type=Path, required=True, help="rows to repeat")
    subparser.add_argument("--folder", type=Path, required=True, help="kept, to open it again")
    parsed = parser.parse_args()
    parsed.run(parsed)
