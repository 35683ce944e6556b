"""Time everything but the models: table formats, eval, compare, report and review.

    python benchmarks/tables.py [ROWS]...

Rows are distinct and have ready-made descriptions, and the LLM answers at once.
"""

import csv
import os
import sys
import tempfile
from pathlib import Path

import httpx2
import pyarrow.parquet
import workloads
import xlsxwriter
from instant import InstantModel
from processes import served, stopwatch, timed

from wordsight import Wordsight
from wordsight.files.results import read_results, write_results

INSTANT = Path(__file__).resolve().with_name("instant.py")
FORMATS = ("csv", "xlsx", "jsonl", "parquet")


def write_tables(rows: list[dict], folder: Path) -> None:
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    with (folder / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows(cells)
    with xlsxwriter.Workbook(folder / "in.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(cells):
            sheet.write_row(number, 0, row)
    workloads.saved(rows, folder / "in.jsonl")
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "in.parquet")


def commands(folder: Path):
    for kind in FORMATS:
        yield (
            f"`ask`, {kind} to {kind}",
            ["ask", folder / f"in.{kind}", "-o", folder / f"out.{kind}"],
        )
    yield "`ask`, repeated", ["ask", folder / "in.csv", "-o", folder / "out.csv"]
    evaluate = ["eval", "table", "--data", folder / "in.csv", "--shots", 0]
    yield "`eval table`, open", [*evaluate, "-o", folder / "a.jsonl"]
    yield "`eval table`, labels", [*evaluate, "--labels", "dog,cat", "-o", folder / "b.jsonl"]
    timed(INSTANT, *evaluate, "--labels", "dog,cat", "--method", "blind", "-o", folder / "c.jsonl")
    yield "`compare`", ["compare", folder / "b.jsonl", folder / "c.jsonl"]
    yield "`report`", ["report", folder / "b.jsonl"]


def measure(count: int, folder: Path):
    rows = [
        {
            "id": f"p{n}",
            "description": f"A photo of a pet on bench number {n}.",
            "question": "What animal is it?",
            "label": "dog" if n % 3 else "cat",
        }
        for n in range(count)
    ]
    write_tables(rows, folder)
    for title, arguments in commands(folder):
        yield title, f"{timed(INSTANT, *arguments).seconds:.1f} s"

    os.environ["WORDSIGHT_CACHE"] = str(folder / "cache")
    answers = Wordsight(llm=InstantModel()).run(rows)
    yield "Python: `run`", f"{stopwatch(list, answers):.1f} s"
    for kind in FORMATS:
        results = read_results(folder / "out.jsonl")
        seconds = stopwatch(write_results, [folder / f"copy.{kind}"], results)
        yield f"Python: `read_results`, `write_results` to {kind}", f"{seconds:.1f} s"

    with (
        served("--method", "blind", program=[INSTANT]) as url,
        httpx2.Client(base_url=url, timeout=600, trust_env=False) as http,
    ):
        reply = http.post("/api/reviews", files={"results": (folder / "b.jsonl").read_bytes()})
        review = reply.raise_for_status().json()["id"]
        yield "HTTP: open results", f"{reply.elapsed.total_seconds():.1f} s"
        reply = http.get(f"/review/{review}").raise_for_status()
        yield "HTTP: the review page", f"{reply.elapsed.total_seconds():.2f} s"
        saves = [
            http.put(f"/api/reviews/{review}/rows/{row['number']}/answer", json={"answer": "cat"})
            for row in http.get(f"/api/reviews/{review}/rows?limit={min(1000, count // 50)}").json()
        ]
        last = saves[-1].raise_for_status().elapsed.total_seconds()
        yield "HTTP: a correction, once 2% of rows have one", f"{last:.3f} s"


def main(sizes: list[int]) -> None:
    figures = {}
    for count in sizes:
        with tempfile.TemporaryDirectory() as folder:
            for title, figure in measure(count, Path(folder)):
                figures.setdefault(title, []).append(figure)
    print("| |", " | ".join(f"{count:,} rows" for count in sizes), "|")
    print("|---" * (len(sizes) + 1) + "|")
    for title, row in figures.items():
        print(f"| {title} |", " | ".join(row), "|")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [2_000, 20_000])
