"""Refit on the reviewer's answers so far, and relabel the rows that nobody has reviewed."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wordsight.errors import RowError, UsageError
from wordsight.files.images import Picture
from wordsight.models.local.decoding import Floats
from wordsight.models.protocols import Matcher
from wordsight.models.vectors import image_vectors
from wordsight.reason.calibration.kernel_ridge import Matrix
from wordsight.reason.calibration.relearn import relearn
from wordsight.review.entries import LIKELY_ANSWERS, Entry
from wordsight.review.learned import Ranked, learned_path, write_learned
from wordsight.review.state import Review

Moves = Counter[tuple[str | None, str]]  # how many rows went from one label to another


def learn(review: Review, variable: str, matcher: Matcher) -> Moves:
    """Each time starts from the models' own answers, so an answer taken back leaves no trace."""
    asked = review.entries.by_variable[variable]
    labels = asked[0].choices
    if not labels or any(entry.choices != labels for entry in asked):
        raise UsageError("learning needs one list of labels for all the rows")
    review.refresh()
    answers = review.answers
    if not any(entry.number in answers for entry in asked):
        raise UsageError("review a few rows first, and it learns from those")
    entries, vectors = _vectors(review, [entry for entry in asked if not entry.error], matcher)
    places = {label: place for place, label in enumerate(labels)}
    known = {n: places[answers[e.number]] for n, e in enumerate(entries) if e.number in answers}
    if not known:
        raise UsageError("learning needs the images of reviewed rows, and none is at hand")
    are_posts = 2 * sum(bool(entry.text) for entry in entries) > len(entries)
    chances = relearn(vectors.astype(np.float64), _chances(entries), known, are_posts)
    likeliest = np.argsort(-chances, axis=1, kind="stable")[:, :LIKELY_ANSWERS]
    shares = np.take_along_axis(chances, likeliest, axis=1).round(4)
    ranked = {
        entry: list(zip(map(labels.__getitem__, order), share, strict=True))
        for entry, order, share in zip(entries, likeliest.tolist(), shares.tolist(), strict=True)
        if entry.number not in answers
    }
    before = {e: review.learned[e.number][0][0] for e in ranked if e.number in review.learned}
    moves = Counter((before.get(entry, entry.answer), new[0][0]) for entry, new in ranked.items())
    _replace(review, variable, {entry.number: new for entry, new in ranked.items()})
    return Counter({(old, new): count for (old, new), count in moves.items() if old != new})


def forget(review: Review, variable: str) -> None:
    _replace(review, variable, {})


def _replace(review: Review, variable: str, ranked: dict[int, Ranked]) -> None:
    with review.lock:
        entries = review.entries.all
        others = {n: r for n, r in review.learned.items() if entries[n - 1].variable != variable}
        if review.corrections and review.run:
            write_learned(learned_path(review.corrections.path, review.run), others | ranked)
        review.learned = others | ranked


def _vectors(
    review: Review, entries: Sequence[Entry], matcher: Matcher
) -> tuple[list[Entry], Floats]:
    """The entries that have one, and a unit vector for each. A pair's is both of its own."""
    seen = {image.sha256: image for entry in entries for image in entry.images}
    # A file may have changed since the run, so none is read until it has been checked.
    found = image_vectors(matcher, [Picture(sha256, b"") for sha256 in seen])
    if finder := review.finder:
        lacking = [seen[p.sha256] for p, vector in found.items() if isinstance(vector, RowError)]
        paths = {image.sha256: finder.find_seen(image).path for image in lacking}
        found |= image_vectors(matcher, [Picture(key, path) for key, path in paths.items() if path])
    vectors = {p.sha256: vector for p, vector in found.items() if not isinstance(vector, RowError)}
    sides = max((len(entry.images) for entry in entries), default=0)
    kept = [e for e in entries if e.images and all(image.sha256 in vectors for image in e.images)]
    parts = [
        [vectors[e.images[side % len(e.images)].sha256] for e in kept] for side in range(sides)
    ]
    joined = np.hstack(parts, dtype=np.float32) if kept else np.zeros((0, 0), np.float32)
    return kept, joined / np.float32(max(sides, 1) ** 0.5)


def _chances(entries: Sequence[Entry]) -> Matrix:
    """A server may name a label and give no probabilities. That counts as leaning towards it."""
    chances = np.array([entry.chances for entry in entries], np.float64)
    for n in np.flatnonzero(chances.sum(axis=1) == 0).tolist():
        choices = entries[n].choices
        chances[n] = [(1 / len(choices) + (label == entries[n].answer)) / 2 for label in choices]
    return chances
