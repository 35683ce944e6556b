"""Check and time the CUDA path with randomly initialised models of the default models' shapes.

Random weights need no download, but never end a reply early and say nothing about accuracy.
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import peers
import torch
import transformers
import workloads
from huggingface_hub import snapshot_download

from wordsight import Wordsight
from wordsight.files.images import identify
from wordsight.models.protocols import Request
from wordsight.settings import Settings

EXAMPLES = Path(__file__).parents[1] / "examples"


def randomised(name: str, auto_class: type, folder: Path) -> str:
    source = name if Path(name).is_dir() else snapshot_download(name, allow_patterns="*.json")
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    torch.manual_seed(0)
    with torch.device("cuda"):
        model = auto_class.from_config(transformers.AutoConfig.from_pretrained(folder))
    # A reply of control tokens alone would be an error row.
    controls = transformers.AutoTokenizer.from_pretrained(folder).all_special_ids
    model.get_output_embeddings().weight.data[controls] = 0
    model.get_output_embeddings().weight.data[max(controls) :] = 0
    model.to(torch.bfloat16).save_pretrained(folder)
    return str(folder)


def check_against_the_cpu(models: dict[str, str]) -> None:
    pictures = (identify(EXAMPLES / "cat.jpg"),)
    for role, seen in (("llm", ()), ("vision", pictures)):
        requests = [Request(q, 0, ("a cat", "no"), pictures=seen) for q in workloads.QUESTIONS[:3]]
        scores = []
        for device in ("cpu", "cuda"):
            # On the CPU, bf16 also goes through PyTorch.
            model = getattr(Wordsight(**models, device=device, precision="bf16").models, role)
            scores.append(np.array([done.scores for done in model.complete(requests)]))
        error = np.abs(scores[1] / scores[0] - 1).max()
        print(f"{role}: scores on CUDA are within {error:.1%} of those on the CPU")
        assert error < 0.05


def seconds(run, rows: list[dict]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["WORDSIGHT_CACHE"] = cache
        started = time.perf_counter()
        results = list(run(rows))
        # A random model's reply is now and then all punctuation; the work is done all the same.
        errors = {getattr(result, "error", None) for result in results}
        assert errors <= {None, "no usable answer"}, errors
        return time.perf_counter() - started


def compare(title: str, rows: list[dict], models: dict[str, str], peer) -> None:
    figures = []
    for run in (Wordsight(**models).run, peer):
        seconds(run, rows[-8:])
        figures.append(seconds(run, rows))
    ours, theirs = figures
    print(f"{title}: wordsight {ours:.1f} s, transformers {theirs:.1f} s, {theirs / ours:.2f}x")


def check_small_memory(rows: list[dict], models: dict[str, str]) -> None:
    torch.cuda.empty_cache()
    limit = 4e9
    torch.cuda.set_per_process_memory_fraction(limit / torch.cuda.mem_get_info()[1])
    before = torch.cuda.memory_stats()["num_ooms"]
    taken = seconds(Wordsight(**models).run, rows)
    failures = torch.cuda.memory_stats()["num_ooms"] - before
    print(f"in 4 GB: {len(rows)} rows in {taken:.1f} s, after running out {failures} times")
    assert failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llm", default=Settings().llm, help="an id, or a folder of JSON files")
    parser.add_argument("--vision", default=Settings().vision)
    names = parser.parse_args()
    print(torch.cuda.get_device_name())
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        os.environ["WORDSIGHT_CACHE"] = os.environ["WORDSIGHT_WEIGHTS"] = folder
        models = {
            "llm": randomised(names.llm, transformers.AutoModelForSeq2SeqLM, scratch / "llm"),
            "vision": randomised(
                names.vision, transformers.AutoModelForImageTextToText, scratch / "vision"
            ),
        }
        check_against_the_cpu(models)
        asked = workloads.asked(workloads.photos(EXAMPLES, 256, scratch / "photos"), 5)
        compare("256 images x 5 questions", asked, models, peers.vision(models["vision"]))
        texts = workloads.text_prompts(4000)
        compare("4,000 text prompts", texts, models, peers.PEERS["batched"](models["llm"]))
        check_small_memory(asked[:100], models)


if __name__ == "__main__":
    main()
