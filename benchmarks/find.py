"""Time `find` over many cached vectors: python benchmarks/find.py [--images 100000]

The images are tiny files, and a stand-in for the matcher gives random vectors of its real length.
A first search fills the cache. The later ones are timed, and so is listing the files and asking
the disk whether each has changed, which no search of a folder can avoid.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from processes import stopwatch

from wordsight import Wordsight
from wordsight.files.folders import folder_items
from wordsight.files.images import file_stamp

DIMENSIONS = 768
HEADER = b"P5 8 8 255\n"  # of a grey image with 8 by 8 pixels


class RandomMatcher:
    identity = "random"
    side = 8
    random = np.random.default_rng(0)

    def embed(self, inputs):
        rows = self.random.standard_normal((len(inputs), DIMENSIONS), np.float32)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    embed_images = embed

    def logits(self, cosines):
        return cosines


def check_files(folder: Path) -> None:
    for item in list(folder_items(folder, Counter())):
        file_stamp(item.image)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder for the files and cache, to reuse them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = options.keep or Path(scratch)
        folder = home / f"images-{options.images}"
        os.environ["WORDSIGHT_CACHE"] = str(home / "cache")
        if not folder.exists():
            folder.mkdir(parents=True)
            random = np.random.default_rng(1)
            for number in range(options.images):
                (folder / f"{number}.pgm").write_bytes(HEADER + random.bytes(64))
            time.sleep(2)  # a file that has only just been written is never taken as unchanged
        sight = Wordsight(matcher=RandomMatcher())
        first = stopwatch(sight.find, folder, "anything", 20)
        pairs = [
            (stopwatch(sight.find, folder, f"query {n}", 20), stopwatch(check_files, folder))
            for n in range(options.runs)
        ]
    whole, files = map(statistics.median, zip(*pairs, strict=True))
    print(f"{options.images:,} images, the best 20, median of {options.runs} searches")
    print(f"First search {first:.1f} s. Later ones {whole:.2f} s:")
    print(f"  {files:.2f} s to list and check the files, {whole - files:.2f} s for the rest")


if __name__ == "__main__":
    main()
