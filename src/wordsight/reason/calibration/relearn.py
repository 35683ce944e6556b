"""New label probabilities for a finished run, from the rows that have been reviewed so far.

Unlike a set of examples, these rows may show few of the labels. So they vote only on where the
run erred, and a label that nobody has reviewed keeps its rows.
"""

from collections.abc import Mapping

import numpy as np

from wordsight.reason.calibration.collection import fit_collection, mixedness
from wordsight.reason.calibration.familiarity import Familiarity
from wordsight.reason.calibration.kernel_ridge import Matrix, Ridge, Space
from wordsight.reason.calibration.logistic import fit_weights, log_softmax
from wordsight.reason.calibration.supervised import (
    PHOTO_VOTES,
    TEXT_VOTES,
    VOTE_SCALE,
    WEIGHT_SPREAD,
)

LEAST_PROBABILITY = 1e-3  # so that a reviewer can overrule a run that was sure
MOST_ROWS = 1000  # that the collection is fitted on, and that a row is compared with
POSTS_PULL = 0.5  # a few posts' images and codes are mostly noise, so only this much is followed


def relearn(
    vectors: Matrix, probabilities: Matrix, reviewed: Mapping[int, int], are_posts: bool = False
) -> Matrix:
    """`vectors` is (rows, features) and `probabilities` (rows, labels), as is the result.

    `reviewed` gives the right label of some rows, both by position.
    """
    if not reviewed:
        return probabilities
    any_fits = probabilities.sum(axis=1, keepdims=True)
    earlier = np.log(np.maximum(probabilities / any_fits, LEAST_PROBABILITY))
    units = vectors.astype(np.float32)
    scores = _corrected(earlier, Space([list(units)]).points([list(units)]), reviewed, are_posts)
    if not are_posts:  # which may look alike and say opposite things
        sample = slice(None, None, -(-len(scores) // MOST_ROWS))
        weights, biases, scale = fit_collection(
            vectors[sample], scores[sample], mixedness(scores[sample]), remove_lean=False
        )
        scores = scale * (scores + vectors @ weights + biases)
    chances = np.exp(log_softmax(scores))
    # A doubt that any label fits stays, unless the photo looks like those that have been given one.
    familiar = Familiarity(units[list(reviewed)[:MOST_ROWS]]).of(units)
    return np.asarray(chances * np.maximum(any_fits.clip(max=1), familiar[:, None]))


def _corrected(
    earlier: Matrix, points: Matrix, reviewed: Mapping[int, int], are_posts: bool
) -> Matrix:
    """The run and the votes are weighed by how each reviewed row fares without its own vote."""
    places, answers = list(reviewed), np.eye(earlier.shape[1])[list(reviewed.values())]
    prior, pull = (TEXT_VOTES, POSTS_PULL) if are_posts else (PHOTO_VOTES, 1.0)
    ridge = Ridge(points[places], prior.penalty)
    errors = VOTE_SCALE * (answers - np.exp(log_softmax(earlier[places])))
    (earlier_weight, votes_weight), biases = fit_weights(
        np.dstack([earlier[places], ridge.left_out(errors)]),
        np.ones(answers.shape, bool),
        answers,
        np.array([1.0, prior.weight]),
        np.array([WEIGHT_SPREAD, prior.spread]),
    )
    votes = points @ ridge.weights(errors)
    return np.asarray(earlier_weight * earlier + pull * (votes_weight * votes + biases))
