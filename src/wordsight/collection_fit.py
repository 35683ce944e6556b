"""What a run has learnt from its unlabelled photos. `reason.calibration.collection` fits it."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class CollectionFit:
    """A scorer that is linear in the image's vector. It is kept in the run's journal."""

    labels: tuple[str, ...]
    rows: int
    weights: NDArray[np.float64]  # (features, labels)
    biases: NDArray[np.float64]
    scale: float  # of all the scores together, so that confidence stays honest
    usual_fit: float  # the median of the best label's log-odds
    names_things: bool

    def scores(self, vector: NDArray[np.float32]) -> dict[str, float]:
        return dict(zip(self.labels, (vector @ self.weights + self.biases).tolist(), strict=True))

    def to_json(self) -> dict[str, Any]:
        packed = base64.b64encode(self.weights.astype("<f4").tobytes()).decode()
        return vars(self) | {"weights": packed, "biases": self.biases.tolist()}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Self:
        labels = tuple(saved["labels"])
        weights = np.frombuffer(base64.b64decode(saved["weights"]), "<f4").reshape(-1, len(labels))
        arrays = {"weights": weights.astype(np.float64), "biases": np.array(saved["biases"])}
        return cls(**{**saved, **arrays, "labels": labels})
