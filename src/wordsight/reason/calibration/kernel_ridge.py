"""The examples' own opinion of a case: kernel ridge regression over text and appearance."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordsight.cases import Case
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models

Matrix: TypeAlias = NDArray[np.float64]
View: TypeAlias = list[NDArray[np.float32] | None]  # a vector for each case that has one

RIDGE = 1.0
_SHORTEST = 1e-4  # what is left of a vector that all the examples share is rounding error


def views(cases: Sequence[Case], models: Models, may_look: bool) -> list[View]:
    """The text, the image's features and, only where those are lacking, its description."""
    looks: View = [None] * len(cases)
    if may_look and any(case.pictures for case in cases):
        looks = _looks(cases, models)
    texts = [case.item.text for case in cases]
    words = [" ".join(c.words()) * (look is None) for c, look in zip(cases, looks, strict=True)]
    wanted = list(dict.fromkeys(filter(None, texts + words)))
    vectors = (
        dict(zip(wanted, embed_cached(models.embedder, wanted), strict=True)) if wanted else {}
    )
    return [list(map(vectors.get, texts)), looks, list(map(vectors.get, words))]


def _looks(cases: Sequence[Case], models: Models) -> View:
    pictures = [picture for case in cases for picture in case.pictures.values()]
    embed_pictures = getattr(models.vision, "embed_pictures", None)  # not every model has it
    known = embed_pictures(pictures) if embed_pictures else {}
    seen = [[known[p] for p in case.pictures.values() if p in known] for case in cases]
    return [np.mean(vectors, axis=0) if vectors else None for vectors in seen]


class Electorate:
    """Likeness is the mean cosine over the views, each centred on the examples."""

    def __init__(self, examples: Sequence[View]) -> None:
        self._centres: dict[int, Matrix] = {
            n: np.array(present, np.float64).mean(axis=0)
            for n, view in enumerate(examples)
            if (present := [vector for vector in view if vector is not None])
        }
        self._points = self._placed(examples)
        kernel = self._points @ self._points.T
        self._inverse = np.linalg.inv(kernel + RIDGE * np.eye(len(kernel)))

    def likeness(self, cases: Sequence[View]) -> Matrix:
        """One row a case, one column an example."""
        return self._placed(cases) @ self._points.T

    def ballots(self, answers: Matrix, voting: NDArray[np.bool_]) -> tuple[Matrix, Matrix]:
        """What each voting example adds for each label, and what the others make of it.

        `answers` has a row for each voting example, with 1 for its label.
        """
        inverse, absent = self._inverse[np.ix_(voting, voting)], ~voting
        if absent.any():  # the inverse as if they had never been there
            across = self._inverse[np.ix_(absent, voting)]
            inverse -= across.T @ np.linalg.solve(self._inverse[np.ix_(absent, absent)], across)
        targets = answers - answers.mean(axis=0)
        ballots = inverse @ targets
        return ballots, targets - ballots / np.diag(inverse)[:, None]  # leave-one-out, exactly

    def _placed(self, cases: Sequence[View]) -> Matrix:
        blocks = [np.zeros((len(cases[0]), 0))]
        for n, centre in self._centres.items():
            block = np.array([centre if each is None else each for each in cases[n]], np.float64)
            blocks.append(_unit_rows(block - centre))
        return _unit_rows(np.hstack(blocks))


def _unit_rows(rows: Matrix) -> Matrix:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > _SHORTEST, lengths, np.inf)
