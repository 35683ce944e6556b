"""Whether an image looks like the kind of image that the labelled ones are."""

import numpy as np

from wordsight.models.local.decoding import Floats

# In cosines: how much less like the examples than they are like each other a stranger is.
STRANGER_GAP = 0.04
STRANGER_SPREAD = 0.02
# Examples that were shot alike say little about how far a new photo may differ.
ALWAYS_FAMILIAR = 0.72


class Familiarity:
    def __init__(self, examples: Floats) -> None:
        self._examples, self._least_like = examples, _least_likeness(examples)

    def of(self, vectors: Floats) -> Floats:
        """From 0 to 1, for each unit vector."""
        if not len(self._examples):
            return np.ones(len(vectors), np.float32)
        gaps = (vectors @ self._examples.T).max(axis=1) - self._least_like + STRANGER_GAP
        return np.asarray((1 + np.tanh(gaps / (2 * STRANGER_SPREAD))) / 2)


def _least_likeness(vectors: Floats) -> float:
    """A low value of an example's cosine with its nearest other one."""
    if len(vectors) < 2:
        return ALWAYS_FAMILIAR
    cosines = vectors[:500] @ vectors.T
    np.fill_diagonal(cosines, -1)
    return min(float(np.quantile(cosines.max(axis=1), 0.05)), ALWAYS_FAMILIAR)
