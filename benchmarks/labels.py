"""Label photos with wordsight and with SigLIP 2, and say whether each target is met.

Each subfolder of --data is a set: labels.txt, and items.jsonl with `image` and `label`. Runs see a
whole set, and its second half is scored. A mean gives each set or collection the same weight, and
brackets hold 95% bootstrap intervals, paired by photo. The runs for accuracy share one result
cache; each timed run starts with an empty one. Needs `pip install '.[test]'`, on Linux or macOS.
"""

import argparse
import functools
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from labelling.contenders import TEXT_WEIGHT, Guesses, Ours, Peer, run_peer
from labelling.sets import SHOTS, LabelledSet, Photo, read_set
from PIL import Image

from wordsight.evaluation.metrics.intervals import Estimate, estimate
from wordsight.evaluation.metrics.marks import Mark, Metric, calibration, difference

LOW_EFFORT = ("--effort", "low")
MOST_GIGABYTES = 4
WARM_UP_PHOTOS = 16  # enough that some are doubtful, and go to the larger models
TWELVE_MEGAPIXELS = (4000, 3000)


class Part(NamedTuple):
    """The scored photos of one set or collection, with each side's guesses."""

    name: str
    photos: list[Photo]
    ours: Guesses
    peers: Guesses

    def right(self, guesses: Guesses) -> np.ndarray:
        return np.array([guesses[photo].label == photo.label for photo in self.photos], float)


def part(name: str, ours: Guesses, peers: Guesses, unscored: Sequence[Photo] = ()) -> Part:
    return Part(name, [p for p in ours if p.is_scored and p not in unscored], ours, peers)


def show(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*names: str) -> None:
    print()
    show(*names)
    show(*["---"] * len(names))


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**NOT MET**"


def with_interval(figure: Estimate, sign: str = "") -> str:
    low, high = figure.interval or (np.nan, np.nan)
    return f"{figure.score:{sign}.1f} [{low:{sign}.1f}, {high:{sign}.1f}]"


def mean_accuracy(rights: list[np.ndarray]) -> Metric:
    """Each part has an equal share, whatever its size."""
    shares = np.concatenate([np.full(len(right), 1 / len(right)) for right in rights])
    right = np.concatenate(rights)
    return Metric(len(right), lambda weights: np.average(right, weights=weights * shares))


def compare(title: str, parts: list[Part], least_lead: float | None = None) -> None:
    parts = [each for each in parts if each.photos]
    ours = mean_accuracy([each.right(each.ours) for each in parts])
    peers = mean_accuracy([each.right(each.peers) for each in parts])
    metrics = {"ours": ours, "peers": peers, "lead": difference(peers, ours)}
    figures = estimate(metrics, [photo.image for each in parts for photo in each.photos])
    lead, target = figures["lead"], ("", "")
    if least_lead is not None:
        target = f"{least_lead:+}", verdict(lead.score >= least_lead)
    scores = (f"{figures[side].score:.1f}" for side in ("ours", "peers"))
    show(title, lead.n, *scores, with_interval(lead, "+"), *target)


def calibration_error(parts: list[Part], side: str) -> str:
    marks = []
    for each in parts:
        for photo in each.photos:
            label, confidence = getattr(each, side)[photo]
            scores = {"right": float(label == photo.label)}
            marks.append(Mark("", photo.image, label, photo.label, scores, confidence=confidence))
    figures = estimate(calibration(marks, "right"), [mark.group for mark in marks])
    return with_interval(figures["calibration_error"])


def accuracy(sets: list[LabelledSet], options: argparse.Namespace, scratch: Path) -> None:
    cache = options.cache or scratch / "cache"
    cache.mkdir(parents=True, exist_ok=True)
    ours, peers = Ours(scratch, cache), {each.name: Peer(each, scratch, cache) for each in sets}
    plain = {name: peer.from_text() for name, peer in peers.items()}
    heading("Accuracy", "n", "wordsight", "Peer", "Lead", "Required lead", "")
    runs = {}
    for title, flags in ("Low effort", LOW_EFFORT), ("No examples", ()):
        runs[title] = parts = [
            part(each.name, ours.guesses(each.photos, each.labels, *flags), plain[each.name])
            for each in sets
        ]
        for each in parts:
            compare(f"{title}: {each.name}", [each], None if flags else -3)
        compare(f"{title}: mean", parts, None if flags else 2)
    for each in sets:
        if each.name in options.skewed:
            parts = [
                part(label, ours.guesses(each.skewed(label), each.labels), plain[each.name])
                for label in each.labels
            ]
            compare(f"90% one label: {each.name}, mean of {len(parts)} collections", parts, -2)
            worst = min((p for p in parts if p.photos), key=lead_of)
            compare(f"90% one label: {each.name}, the worst ({worst.name})", [worst])
    parts = []
    for each in sets:
        sample = [photo for photo in each.photos if photo.is_scored][: options.singles]
        parts.append(part(each.name, ours.singly(sample, each.labels), plain[each.name]))
    compare("Single photos: mean", parts, -2)
    runs[f"{SHOTS} examples a label"] = with_examples(sets, ours, peers)
    heading("Calibration error, in points", "n", "wordsight", "Peer")
    for title, parts in runs.items():
        errors = (calibration_error(parts, side) for side in ("ours", "peers"))
        show(title, sum(len(each.photos) for each in parts), *errors)


def lead_of(each: Part) -> float:
    return (each.right(each.ours) - each.right(each.peers)).mean()


def with_examples(sets: list[LabelledSet], ours: Ours, peers: dict[str, Peer]) -> list[Part]:
    """Gives the comparison with the better variant of the peer. No example is scored."""
    taught = {s.name: ours.guesses(s.photos, s.labels, examples=s.examples) for s in sets}
    variants = {
        title: [
            part(s.name, taught[s.name], peers[s.name].from_examples(weight), s.examples)
            for s in sets
        ]
        for title, weight in (("the probe", 0), ("the probe with text", TEXT_WEIGHT))
    }
    for title, parts in variants.items():
        for each in parts:
            compare(f"{SHOTS} examples, against {title}: {each.name}", [each])
        compare(f"{SHOTS} examples, against {title}: mean", parts, 0)
    best_of_each = [min(pair, key=lead_of) for pair in zip(*variants.values(), strict=True)]
    compare(f"{SHOTS} examples, against the better one on each set: mean", best_of_each)
    return min(variants.values(), key=lambda parts: sum(map(lead_of, parts)))


def speed(labelled: LabelledSet, options: argparse.Namespace, scratch: Path) -> None:
    """The examples are among the photos, so the peer's time serves for its probe too."""
    labelled = replace(labelled, photos=labelled.photos[: options.photos])
    ours, labels, output = Ours(scratch), labelled.labels, scratch / "peer.npz"
    # A first run downloads and converts the models, and brings their files into memory.
    ours.run(labelled.photos[:WARM_UP_PHOTOS], labels, examples=())
    run_peer(labelled.photos[:1], labels, scratch, output)
    low, default = ("low effort", LOW_EFFORT, ()), ("default", (), ())
    taught = (f"{SHOTS} examples a label", (), labelled.examples)
    originals = enumerate(labelled.photos[: options.large])
    large = [enlarged(photo, scratch / f"{number}.jpg") for number, photo in originals]
    works = {
        f"{labelled.name} photos": (labelled.photos, [(low, 2), (default, 1), (taught, 2)]),
        "JPEGs of 12 megapixels": (large, [(low, None)]),
    }
    heading("Speed", "Program", "Seconds", "Peak GB", "Faster by", "Required", "")
    for title, (photos, runs) in works.items():
        peer = run_peer(photos, labels, scratch, output)
        figures = f"{peer.seconds:.1f}", f"{peer.gigabytes:.1f}"
        show(f"{len(photos)} {title}", "peer", *figures, "", "", "")
        for (name, flags, examples), least in runs:
            own = ours.run(photos, labels, *flags, examples=examples)
            ratio = peer.seconds / own.seconds
            required = f"{least}x, " * bool(least) + f"under {MOST_GIGABYTES} GB"
            is_met = ratio >= (least or 0) and own.gigabytes < MOST_GIGABYTES
            figures = f"{own.seconds:.1f}", f"{own.gigabytes:.1f}", f"{ratio:.2f}x"
            show("", f"wordsight, {name}", *figures, required, verdict(is_met))


def enlarged(photo: Photo, path: Path) -> Photo:
    """With grain, since a smooth enlargement decodes far faster than a camera's file."""
    smooth = Image.open(photo.image).convert("RGB").resize(TWELVE_MEGAPIXELS)
    Image.blend(smooth, grain(), 0.1).save(path, quality=92)
    return replace(photo, image=str(path))


@functools.cache
def grain() -> Image.Image:
    return Image.effect_noise(TWELVE_MEGAPIXELS, 40).convert("RGB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder of sets")
    parser.add_argument("--sets", nargs="+", help="only these; the first is the one that is timed")
    parser.add_argument("--only", choices=["accuracy", "speed"])
    parser.add_argument(
        "--cache", type=Path, help="keeps model results for the accuracy rows, and reuses them"
    )
    parser.add_argument("--skewed", nargs="*", help="sets to skew; the two with fewest labels")
    parser.add_argument("--singles", type=int, default=50, help="single photos from each set")
    parser.add_argument("--photos", type=int, default=600, help="how many to time")
    parser.add_argument("--large", type=int, default=60, help="how many large JPEGs to time")
    options = parser.parse_args()
    names = options.sets or sorted(file.parent.name for file in options.data.glob("*/items.jsonl"))
    if not names:
        parser.error(f"no subfolder of {options.data} has an items.jsonl")
    sets = [read_set(options.data / name) for name in names]
    if options.skewed is None:
        options.skewed = [each.name for each in sorted(sets, key=lambda s: len(s.labels))[:2]]
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != "speed":
            accuracy(sets, options, Path(scratch))
        if options.only != "accuracy":
            speed(sets[0], options, Path(scratch))


if __name__ == "__main__":
    main()
