"""Labelled sets of photos, and the collections and examples that are drawn from them."""

import json
from dataclasses import dataclass
from pathlib import Path

SHOTS = 5


@dataclass(frozen=True)
class Photo:
    image: str
    label: str
    is_scored: bool  # in the second half of its set; the first is for tuning


@dataclass(frozen=True)
class LabelledSet:
    name: str
    labels: list[str]
    photos: list[Photo]

    @property
    def examples(self) -> list[Photo]:
        """The first few of each label."""
        return [photo for label in self.labels for photo in self._labelled(label)[:SHOTS]]

    def skewed(self, label: str) -> list[Photo]:
        """All of one label's photos, and a ninth as many others, in the set's order."""
        most = self._labelled(label)
        others = [photo for photo in self.photos if photo.label != label]
        # Evenly spaced, so that both halves have some, and from a start that varies by label.
        count = max(round(len(most) / 9), 1)
        step = len(others) // count
        chosen = {*most, *others[self.labels.index(label) % step :: step][:count]}
        return [photo for photo in self.photos if photo in chosen]

    def _labelled(self, label: str) -> list[Photo]:
        return [photo for photo in self.photos if photo.label == label]


def read_set(folder: Path) -> LabelledSet:
    """From items.jsonl, which has `image` and `label` in random order, and labels.txt."""
    rows = list(map(json.loads, (folder / "items.jsonl").read_text("utf-8").splitlines()))
    photos = [
        Photo(str((folder / row["image"]).absolute()), row["label"], place >= len(rows) // 2)
        for place, row in enumerate(rows)
    ]
    labels = (folder / "labels.txt").read_text("utf-8").splitlines()
    return LabelledSet(folder.name, list(filter(None, labels)), photos)
