"""Time wordsight and its peers on the same work, and print the ratios and peak memory.

Each contender is a whole process with an empty result cache and default settings. Models are
downloaded and converted first, untimed. Needs `pip install '.[benchmark]'`, on Linux or macOS.
optimum-intel needs an older transformers, so --optimum names the Python of another environment.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import workloads
from processes import Timing, timed

from wordsight.settings import Settings

HERE = Path(__file__).parent
DECODER_ONLY = "HuggingFaceTB/SmolLM2-360M-Instruct"
LIVE_QUESTIONS = """
import statistics, sys, time
from wordsight import Wordsight
sight, seconds = Wordsight(), []
for question in sys.argv[2:]:
    started = time.perf_counter()
    assert sight.ask(sys.argv[1], question).status == "ok"
    seconds.append(time.perf_counter() - started)
print(statistics.median(seconds[1:]))
"""


@dataclass
class Peer:
    title: str
    name: str
    model: str
    sample: int | None = None  # time only this many rows, and scale up the part after loading
    python: str = sys.executable


@dataclass
class Work:
    title: str
    rows: list[dict]
    command: list[str]
    peers: list[Peer]
    efforts: tuple[str, ...] = ("normal",)


def all_work(options: argparse.Namespace, scratch: Path) -> dict[str, Work]:
    llm, vision, photos, aokvqa = Settings().llm, Settings().vision, options.photos, options.aokvqa
    direct = [Peer("transformers, batched, bf16", "vision", vision, sample=64)]
    if options.optimum:
        direct.append(Peer("optimum-intel, int8", "optimum", vision, 64, options.optimum))
    sixty = workloads.photos(photos, 60, scratch / "60")
    many = workloads.photos(photos, 200, scratch / "200")
    text_peers = [
        Peer("papers' recipe: fp32, one at a time", "one-at-a-time", llm, sample=20),
        Peer("transformers, batched", "batched", llm, sample=128),
        Peer("CTranslate2 int8", "ctranslate2", llm),
    ]
    prompts = workloads.real_prompts(aokvqa, 1000) if aokvqa else workloads.text_prompts(1000)
    return {
        "five": Work("60 images x 5 questions", workloads.asked(sixty, 5), ["ask"], direct),
        "one": Work(
            "200 images x 1 question", workloads.asked(many, 1), ["ask"], direct, ("normal", "low")
        ),
        "describe": Work(
            "describe 60 images",
            [{"image": image} for image in sixty],
            ["describe"],
            [Peer("transformers captioning, batched", "vision", vision)],
        ),
        "text": Work("1,000 text prompts", prompts, ["ask"], text_peers),
        "prefix": Work(
            "6 prompts, 1,000 shared tokens",
            workloads.shared_prefix(),
            ["ask", "--llm", DECODER_ONLY],
            [Peer("transformers, batched", "batched", DECODER_ONLY)],
        ),
        "first": Work("one new photo", workloads.asked(sixty[:1], 1), ["ask"], []),
    }


def compare(work: Work, scratch: Path) -> None:
    def table(rows: list[dict]) -> Path:
        return workloads.saved(rows, scratch / "rows.jsonl")

    def ours(rows: list[dict], effort: str) -> Timing:
        command, *flags = *work.command, "--json", "--effort", effort
        return timed("-m", "wordsight", command, table(rows), *flags)

    def theirs(peer: Peer, rows: list[dict]) -> Timing:
        return timed(HERE / "peers.py", peer.name, peer.model, table(rows), python=peer.python)

    # A few rows first download and convert the models, and bring their files into memory.
    ours(work.rows[:5], "normal")
    own = {effort: ours(work.rows, effort) for effort in work.efforts}
    for effort, (seconds, memory, _) in own.items():
        print(
            f"| {work.title} | wordsight, {effort} | {seconds:.1f} | {memory:.1f} | |", flush=True
        )
    for peer in work.peers:
        theirs(peer, work.rows[:1])
        rows = work.rows[: peer.sample]
        seconds, memory, working = theirs(peer, rows)
        seconds += float(working) * (len(work.rows) / len(rows) - 1)
        title = peer.title + (f" (from {len(rows)} rows)" if len(rows) < len(work.rows) else "")
        ratios = ", ".join(f"{seconds / each.seconds:.2f}x" for each in own.values())
        print(f"| | {title} | {seconds:.1f} | {memory:.1f} | {ratios} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, default=HERE.parent / "examples", help="JPEG folder")
    parser.add_argument(
        "--aokvqa", type=Path, help="folder of its training file and descriptions.jsonl"
    )
    parser.add_argument("--optimum", help="a Python that has optimum-intel[openvino]")
    parser.add_argument("--only", nargs="+", help="five, one, describe, text, prefix, first")
    arguments = parser.parse_args()
    print("| Work | Program | Seconds | Peak GB | wordsight is faster by |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        works = all_work(arguments, Path(scratch))
        for name in arguments.only or works:
            compare(works[name], Path(scratch))
            if name == "first":
                photo = works[name].rows[0]["image"]
                _, memory, median = timed("-c", LIVE_QUESTIONS, photo, *workloads.QUESTIONS)
                print(f"| a further question | wordsight | {float(median):.2f} | {memory:.1f} | |")


if __name__ == "__main__":
    main()
