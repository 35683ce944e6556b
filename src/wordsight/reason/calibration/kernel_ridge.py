"""Ridge regression from what rows look and read like to their labels."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordsight.cases import Case
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models

Matrix: TypeAlias = NDArray[np.float64]
View: TypeAlias = list[NDArray[np.float32] | None]  # a vector for each case that has one

_SHORTEST = 1e-4  # what is left of a vector that all the examples share is rounding error


def views(cases: Sequence[Case], models: Models) -> list[View]:
    """The text, the image's vector and, only where that is lacking, its description."""
    texts = [case.item.text for case in cases]
    words = [" ".join(case.words()) * (case.vector is None) for case in cases]
    wanted = list(dict.fromkeys(filter(None, texts + words)))
    vectors = (
        dict(zip(wanted, embed_cached(models.embedder, wanted), strict=True)) if wanted else {}
    )
    for case, text, described in zip(cases, texts, words, strict=True):
        case.roles |= {"embedder"} if text or described else set()
    return [list(map(vectors.get, texts)), [c.vector for c in cases], list(map(vectors.get, words))]


class Space:
    """Where the product of two points is their mean cosine over the views, centred on examples."""

    def __init__(self, examples: Sequence[View]) -> None:
        self._centres: dict[int, Matrix] = {
            n: np.array(present, np.float64).mean(axis=0)
            for n, view in enumerate(examples)
            if (present := [vector for vector in view if vector is not None])
        }

    def points(self, cases: Sequence[View]) -> Matrix:
        blocks = [np.zeros((len(cases[0]), 0))]
        for n, centre in self._centres.items():
            block = np.array([centre if each is None else each for each in cases[n]], np.float64)
            blocks.append(_unit_rows(block - centre))
        return _unit_rows(np.hstack(blocks))


class Ridge:
    """Solved in the smaller of its two forms, so that its cost grows only in step with the rows."""

    def __init__(self, points: Matrix, penalty: float) -> None:
        rows, width = points.shape
        if rows < width:
            self._solver = np.linalg.solve(points @ points.T + penalty * np.eye(rows), points).T
        else:
            self._solver = np.linalg.solve(points.T @ points + penalty * np.eye(width), points.T)
        self._points = points
        self._leverage = np.einsum("ij,ji->i", points, self._solver)[:, None]

    def weights(self, targets: Matrix) -> Matrix:
        return np.asarray(self._solver @ targets)

    def left_out(self, targets: Matrix) -> Matrix:
        """What each row would get from a fit on all the others, exactly."""
        fitted = self._points @ self.weights(targets)
        return np.asarray((fitted - self._leverage * targets) / (1 - self._leverage))


def _unit_rows(rows: Matrix) -> Matrix:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > _SHORTEST, lengths, np.inf)
