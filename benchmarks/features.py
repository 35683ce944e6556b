"""Time each method and observer through the command line, Python and HTTP, on 1 and 10 photos.

A command is a whole process, with its loading. Python and HTTP are timed after a first answer, and
HTTP's ten requests are sent at once. No cache has seen a photo or a question.
"""

import argparse
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import httpx2
import workloads
from processes import served, stopwatch, timed

from wordsight.settings.methods import METHODS

SIZES = (1, 10)
LABELS = ["indoors", "outdoors", "unclear"]
IN_PYTHON = """
import json, sys, time
from wordsight import Wordsight
command, settings, batches = json.loads(sys.argv[1])
sight = Wordsight(**settings)
run = sight.describe_all if command == "describe" else sight.run
for rows in batches:
    started = time.perf_counter()
    assert not any(r.error for r in run(rows))
    print(time.perf_counter() - started)
"""


@dataclass
class Feature:
    command: str
    settings: dict = field(default_factory=dict)

    @property
    def options(self) -> list[str]:
        return [f"--{name}={value}" for name, value in self.settings.items()]

    def rows(self, photos: list[str], questions: list[str]) -> list[dict]:
        if self.command == "ask":
            return [{"image": p, "question": q} for p, q in zip(photos, questions, strict=False)]
        asked = {"choices": LABELS} if self.command == "classify" else {}
        return [{"image": photo, **asked} for photo in photos]


def all_features(scratch: Path) -> dict[str, Feature]:
    scenes = workloads.scenes()
    solved = [
        row | {"answer": row["description"].split()[-1]} for row in workloads.text_prompts(200)
    ]
    coded = [{"description": s, "label": LABELS["market" not in s]} for s in scenes[:100]]
    answers = {"examples": str(workloads.saved(solved, scratch / "solved.jsonl"))}
    labels = {"examples": str(workloads.saved(coded, scratch / "coded.jsonl"))}
    features = {
        name: Feature("ask", {"method": name} | (answers if name in ("pica", "prophet") else {}))
        for name in METHODS
    }
    features["high"] = Feature("ask", {"effort": "high"})
    features["classify"] = Feature("classify")
    features["classify-examples"] = Feature("classify", labels)
    for name in ("caption", "tags", "faces", "ocr"):
        features[f"describe-{name}"] = Feature("describe", {"observe": name})
    return features


def in_python(feature: Feature, batches: list[list[dict]]) -> list[float]:
    job = json.dumps([feature.command, feature.settings, batches])
    return [float(seconds) for seconds in timed("-c", IN_PYTHON, job).output.split()[1:]]


def by_command(feature: Feature, batches: list[list[dict]], scratch: Path) -> list[float]:
    labels = ["--labels", ",".join(LABELS)] if feature.command == "classify" else []
    seconds = []
    for rows in batches[1:]:
        table = workloads.saved(rows, scratch / "rows.jsonl")
        seconds += timed("-m", "wordsight", feature.command, table, *labels, *feature.options)[:1]
    return seconds


def over_http(feature: Feature, batches: list[list[dict]]) -> list[float]:
    def send(row):
        form = {
            "labels" if name == "choices" else name: row[name] for name in row.keys() - {"image"}
        }
        image = {"image": Path(row["image"]).read_bytes()}
        http.post(f"/api/{feature.command}", data=form, files=image).raise_for_status()

    with (
        served(*feature.options) as url,
        httpx2.Client(base_url=url, timeout=600, trust_env=False) as http,
        ThreadPoolExecutor(max(SIZES)) as clients,
    ):
        return [stopwatch(lambda b: list(clients.map(send, b)), rows) for rows in batches][1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, required=True, help="a folder of .jpg files")
    parser.add_argument("--only", nargs="+", help="a method, high, classify, describe-tags, ...")
    arguments = parser.parse_args()
    titles = [f"{way}, {size}" for way in ("Command", "Python", "HTTP") for size in SIZES]
    print("| |", " | ".join(titles), "|\n" + "|---" * (len(titles) + 1) + "|")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        photos = workloads.photos(arguments.photos, 1 + sum(SIZES), scratch / "photos")
        features = all_features(scratch)
        for title in arguments.only or features:
            feature = features[title]
            rows = iter(feature.rows(photos, workloads.pointing_questions()))
            batches = [[next(rows) for _ in range(size)] for size in (1, *SIZES)]
            python = in_python(feature, batches)  # first, as it downloads and converts the models
            seconds = by_command(feature, batches, scratch) + python + over_http(feature, batches)
            print(f"| {title} |", " | ".join(f"{each:.2f}" for each in seconds), "|", flush=True)


if __name__ == "__main__":
    main()
