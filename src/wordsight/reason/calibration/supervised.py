"""From labelled vectors and the scorers' opinions of them to the weights that label best."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wordsight.reason.calibration.kernel_ridge import Matrix, Ridge
from wordsight.reason.calibration.logistic import fit_weights, log_softmax
from wordsight.reason.ranking import MATCHER, VOTES

VOTE_SCALE = 5.0  # brings votes to the range of log-probabilities
WEIGHT_SPREAD = 0.3


@dataclass(frozen=True)
class VotePrior:
    """How closely the ridge follows the examples, and its weight before any fitting."""

    penalty: float
    weight: float
    spread: float


# What a photo shows tells its label far better than a post's wording tells its tone.
PHOTO_VOTES = VotePrior(penalty=0.2, weight=1.6, spread=0.8)
TEXT_VOTES = VotePrior(penalty=1.0, weight=0.6, spread=WEIGHT_SPREAD)


@dataclass(frozen=True)
class ScoredExamples:
    points: Matrix  # (examples, features); no features where the examples have no vote
    answers: Matrix  # (examples, labels), with 1 for the right one
    # Only some examples need be scored: those at `scored`, in the order of the next two.
    scored: NDArray[np.intp]
    scores: Matrix  # (scored examples, labels, scorers)
    allowed: NDArray[np.bool_]  # (scored examples, labels)

    def only(self, kept: NDArray[np.bool_]) -> "ScoredExamples":
        of_scored = kept[self.scored]
        scored = (kept.cumsum() - 1)[self.scored[of_scored]]
        scores, allowed = self.scores[of_scored], self.allowed[of_scored]
        return ScoredExamples(self.points[kept], self.answers[kept], scored, scores, allowed)


@dataclass(frozen=True)
class SupervisedFit:
    examples: int
    weights: dict[str, float]  # by scorer
    biases: Matrix
    voting: Matrix | None  # from a point to the examples' votes
    # With each example's votes from the others. None where no label has two examples.
    accuracy: float | None
    log_loss: float | None


def fit_labels(
    labelled: ScoredExamples, defaults: Mapping[str, float], votes: VotePrior | None
) -> SupervisedFit:
    """`defaults` has a weight for each scorer, in the order of `labelled.scores`."""
    answers, scores, voting = labelled.answers[labelled.scored], labelled.scores, None
    names, spreads = list(defaults), [WEIGHT_SPREAD] * len(defaults)
    priors, leans = [*defaults.values()], np.zeros(scores.shape[1:])
    if MATCHER in defaults:
        leans[:, names.index(MATCHER)] = _lean(scores[:, :, names.index(MATCHER)], answers)
    scores = scores - leans
    if votes:
        ridge = Ridge(labelled.points, votes.penalty)
        targets = VOTE_SCALE * (labelled.answers - labelled.answers.mean(axis=0))
        voting = ridge.weights(targets)
        scores = np.dstack([scores, ridge.left_out(targets)[labelled.scored]])
        names, priors, spreads = [*names, VOTES], [*priors, votes.weight], [*spreads, votes.spread]
    # Left out, a label's only example would show the votes at a loss that no other row meets.
    judged = answers @ labelled.answers.sum(axis=0) > bool(votes)
    scores, allowed, answers = scores[judged], labelled.allowed[judged], answers[judged]
    weights, biases = fit_weights(scores, allowed, answers, np.array(priors), np.array(spreads))
    logprobs = log_softmax(np.where(allowed, scores @ weights + biases, -30))
    is_right = logprobs.argmax(axis=1) == answers.argmax(axis=1)
    return SupervisedFit(
        len(labelled.answers),
        dict(zip(names, weights.tolist(), strict=True)),
        biases - leans @ weights[: len(defaults)],
        voting,
        float(is_right.mean()) if judged.any() else None,
        float(-logprobs[answers > 0].mean()) if judged.any() else None,
    )


def _lean(scores: Matrix, answers: Matrix) -> Matrix:
    """Each label's mean score if all labels were equally common, as far as examples show it."""
    counts = answers.sum(axis=0)
    by_label = answers.T[counts > 0] @ scores / counts[counts > 0, None]
    return np.asarray(by_label.sum(axis=0) / len(counts))
