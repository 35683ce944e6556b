"""wordsight and its peer, each run as a whole process. Only examples carry their labels."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from labelling.sets import LabelledSet, Photo
from processes import Timing, timed
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from workloads import saved

from wordsight.files.cache import cache_key

PEER = "google/siglip2-base-patch16-224"
PROBE_C = 30
TEXT_WEIGHT = 0.4
ONE_AT_A_TIME = """
import json, sys
from wordsight import Wordsight
sight = Wordsight()
for line in open(sys.argv[1]):
    result = sight.classify(json.loads(line)["image"], sys.argv[2:])
    print(json.dumps({"answer": result.answer, "confidence": result.confidence}))
"""


class Guess(NamedTuple):
    label: str | None
    confidence: float | None


Guesses = dict[Photo, Guess]


class Ours:
    """With no `cache`, each run starts with an empty one."""

    def __init__(self, scratch: Path, cache: Path | None = None) -> None:
        self._scratch, self._cache = scratch, cache

    def run(
        self, photos: Sequence[Photo], labels: list[str], *options: str, examples: Sequence[Photo]
    ) -> Timing:
        if examples:
            rows = [{"image": photo.image, "label": photo.label} for photo in examples]
            options += ("--examples", str(saved(rows, self._scratch / "examples.jsonl")))
        csv.writer(listed := io.StringIO()).writerow(labels)
        command = ["classify", _table(photos, self._scratch), "--labels", listed.getvalue()]
        return timed("-m", "wordsight", *command, *options, "--json", cache=self._cache)

    def guesses(
        self, photos: list[Photo], labels: list[str], *options: str, examples: Sequence[Photo] = ()
    ) -> Guesses:
        return _read(photos, self.run(photos, labels, *options, examples=examples))

    def singly(self, photos: list[Photo], labels: list[str]) -> Guesses:
        table = _table(photos, self._scratch)
        return _read(photos, timed("-c", ONE_AT_A_TIME, table, *labels, cache=self._cache))


class Peer:
    """It judges each photo alone, so one pass over a set serves every row of the table."""

    def __init__(self, labelled: LabelledSet, scratch: Path, cache: Path) -> None:
        self._labels, self._examples = labelled.labels, labelled.examples
        self._photos = [p for p in labelled.photos if p.is_scored or p in self._examples]
        key = cache_key(PEER, [photo.image for photo in self._photos], self._labels)
        file = cache / f"peer-{labelled.name}-{key[:12]}.npz"
        if not file.exists():
            run_peer(self._photos, self._labels, scratch, file)
        arrays = np.load(file)
        self._vectors, self._logits = arrays["vectors"], arrays["logits"]

    def from_text(self) -> Guesses:
        return self._guesses(self._logits)

    def from_examples(self, text_weight: float) -> Guesses:
        """A logistic probe on unit vectors, centred on the examples' mean."""
        known = list(map(self._photos.index, self._examples))
        centred = self._vectors - self._vectors[known].mean(axis=0)
        probe = LogisticRegression(C=PROBE_C, max_iter=1000)
        probe.fit(centred[known], [self._labels.index(each.label) for each in self._examples])
        logprobs = np.full(self._logits.shape, -np.inf)
        logprobs[:, probe.classes_] = probe.predict_log_proba(centred)
        return self._guesses(logprobs + text_weight * self._logits)

    def _guesses(self, logits: np.ndarray) -> Guesses:
        rows = zip(self._photos, softmax(logits, axis=1), strict=True)
        return {photo: Guess(self._labels[row.argmax()], row.max()) for photo, row in rows}


def run_peer(photos: Sequence[Photo], labels: list[str], scratch: Path, output: Path) -> Timing:
    program = Path(__file__).with_name("peer.py")
    return timed(program, PEER, _table(photos, scratch), output, *labels)


def _table(photos: Sequence[Photo], scratch: Path) -> Path:
    return saved([{"image": photo.image} for photo in photos], scratch / "rows.jsonl")


def _read(photos: list[Photo], timing: Timing) -> Guesses:
    rows = zip(photos, map(json.loads, timing.output.splitlines()), strict=True)
    return {photo: Guess(row["answer"], row["confidence"]) for photo, row in rows}
