"""What the unlabelled photos of a run teach about its labels.

The matcher leans towards some labels whatever the photo, and photos that look alike mostly share
a label. Like TransCLIP (Zanella et al., 2024), this uses both. But taking away each label's mean
score ruins a collection that really is mostly one label, so that is done only as far as the
collection proves mixed.
"""

from collections.abc import Sequence

import numpy as np

from wordsight.reason.calibration.kernel_ridge import Matrix, Ridge
from wordsight.reason.calibration.logistic import log_softmax

# The square of the labels' mean scores over their variance: below the first, a collection counts
# as mixed, and past the second as one label.
MIXED_RATIO, UNIFORM_RATIO = 0.2, 0.6
LEAN_REMOVED = 0.85
ROWS_A_LABEL = 2  # with so few, a mean score is half noise
PENALTY = 0.7
NEIGHBOURS_WEIGHT = 5.5
RARE_LABEL_LIFT = 0.6  # or large labels would swallow their small neighbours
COMMON_LABEL_WEIGHT = 3.0
ROUNDS = 8
# Of the doubt that a mixed collection's rows had, the share that the fit is taken to settle.
DOUBT_SETTLED = 0.25
SECOND_OPINION_PRIOR = 2.0


def mixedness(scores: Matrix) -> float:
    """From 0 to 1. Where one label prevails, scores differ more between labels than photos."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    ratio = np.mean(centred.mean(axis=0) ** 2) / max(centred.var(axis=0).mean(), 1e-9)
    return float(np.clip((UNIFORM_RATIO - ratio) / (UNIFORM_RATIO - MIXED_RATIO), 0, 1))


def mixedness_by_second_opinion(scores: Matrix, asked: Sequence[int], opinions: Matrix) -> float:
    """A strong lean looks like one label prevailing. Another model can tell which it is.

    This is the share of the mean scores whose removal best explains its `opinions` of the rows
    at `asked`.
    """
    least = mixedness(scores)

    def likelihood(share: float) -> float:
        joint = log_softmax(scores[list(asked)] - share * scores.mean(axis=0)) + opinions
        strain = SECOND_OPINION_PRIOR * (share - least) ** 2
        return float(np.logaddexp.reduce(joint, axis=1).sum()) - strain

    return float(max(np.linspace(least, 1, 11), key=likelihood))


def fit_collection(
    vectors: Matrix, scores: Matrix, mixed: float, remove_lean: bool
) -> tuple[Matrix, Matrix, float]:
    """The weights, biases and scale of a `CollectionFit`, from each row's scores so far."""
    rows, labels = scores.shape
    share = LEAN_REMOVED * mixed * rows / (rows + ROWS_A_LABEL * labels) * remove_lean
    lean, centre = share * scores.mean(axis=0), vectors.mean(axis=0)
    spread = max(float(np.sqrt(((vectors - centre) ** 2).sum(axis=1).mean())), 1e-4)
    ridge = Ridge((vectors - centre) / spread, PENALTY)
    beliefs = np.exp(log_softmax(scores - lean))
    doubt = 1 - beliefs.max(axis=1).mean()
    for _ in range(ROUNDS):
        shares = beliefs.mean(axis=0)
        sizes = shares * rows + 1
        lift = (sizes / (shares @ sizes)) ** (-RARE_LABEL_LIFT * mixed)
        targets = NEIGHBOURS_WEIGHT * lift * (beliefs - shares)
        biases = COMMON_LABEL_WEIGHT * (1 - mixed) ** 2 * shares - lean
        beliefs = np.exp(log_softmax(scores + biases + ridge.left_out(targets)))
    weights = (ridge.weights(targets) / spread).astype(np.float32).astype(np.float64)  # as saved
    biases = biases - centre @ weights
    totals = scores + vectors @ weights + biases
    return weights, biases, _scale_for(totals, 1 - doubt * (1 - DOUBT_SETTLED * mixed))


def _scale_for(scores: Matrix, confidence: float) -> float:
    """Rows that vote for each other grow surer than they grow right. This undoes that."""
    low, high = 0.05, 1.0
    for _ in range(12):
        middle = (low + high) / 2
        is_surer = np.exp(log_softmax(middle * scores).max(axis=1)).mean() > confidence
        low, high = (low, middle) if is_surer else (middle, high)
    return high
