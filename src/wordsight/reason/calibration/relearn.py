"""New label probabilities for a finished run, from the rows that have been reviewed so far."""

from collections.abc import Mapping

import numpy as np

from wordsight.reason.calibration.collection import fit_collection, mixedness
from wordsight.reason.calibration.familiarity import Familiarity
from wordsight.reason.calibration.kernel_ridge import Matrix, Space
from wordsight.reason.calibration.logistic import log_softmax
from wordsight.reason.calibration.supervised import PHOTO_VOTES, ScoredExamples, fit_labels

EARLIER = "earlier"
EARLIER_WEIGHT = 0.6
LEAST_PROBABILITY = 1e-3  # so that a reviewer can overrule a run that was sure
MOST_ROWS = 1000  # that the collection is fitted on, and that a row is compared with


def relearn(vectors: Matrix, probabilities: Matrix, reviewed: Mapping[int, int]) -> Matrix:
    """`vectors` is (rows, features) and `probabilities` (rows, labels), as is the result.

    `reviewed` gives the right label of some rows, both by position.
    """
    if not reviewed:
        return probabilities
    any_fits = probabilities.sum(axis=1, keepdims=True)
    earlier = np.log(np.maximum(probabilities / any_fits, LEAST_PROBABILITY))
    places, units = np.array(list(reviewed)), vectors.astype(np.float32)
    points = Space([list(units[places])]).points([list(units)])
    labelled = ScoredExamples(
        points[places],
        np.eye(earlier.shape[1])[list(reviewed.values())],
        np.arange(len(places)),
        earlier[places, :, None],
        np.ones(earlier[places].shape, bool),
    )
    fit = fit_labels(labelled, {EARLIER: EARLIER_WEIGHT}, PHOTO_VOTES)
    assert fit.voting is not None
    earlier_weight, votes_weight = fit.weights.values()
    scores = earlier_weight * earlier + votes_weight * points @ fit.voting + fit.biases
    sample = slice(None, None, -(-len(scores) // MOST_ROWS))
    weights, biases, scale = fit_collection(
        vectors[sample], scores[sample], mixedness(scores[sample]), remove_lean=False
    )
    chances = np.exp(log_softmax(scale * (scores + vectors @ weights + biases)))
    # A doubt that any label fits stays, unless the photo looks like those that have been given one.
    familiar = Familiarity(units[places[:MOST_ROWS]]).of(units)
    return np.asarray(chances * np.maximum(any_fits.clip(max=1), familiar[:, None]))
