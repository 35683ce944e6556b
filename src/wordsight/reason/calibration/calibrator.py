"""What a question's examples teach: their votes, each scorer's weight and each label's bias."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from wordsight.cases import Case
from wordsight.models.loading import Models
from wordsight.reason.calibration.familiarity import Familiarity
from wordsight.reason.calibration.kernel_ridge import Matrix, Space, View, views
from wordsight.reason.calibration.supervised import (
    ScoredExamples,
    SupervisedFit,
    VotePrior,
    fit_labels,
)
from wordsight.reason.examples.opened import OpenedExamples
from wordsight.reason.ranking import VOTES, logprobs_of
from wordsight.reason.spelling import plain_label
from wordsight.records import Calibration, UsedExample

NEIGHBOURS_NOTED = 3
# A row that is itself an example gets a fit without the examples of its fold.
FOLDS = 50


class Calibrator:
    """`voters` are the examples by their place in the pool, and `scored` some or all of them."""

    def __init__(
        self,
        voters: Mapping[int, Case],
        scored: Mapping[int, Case],
        opened: OpenedExamples,
        default_weights: Callable[[Case], dict[str, float]],
        votes: VotePrior | None,
        models: Models,
    ) -> None:
        self._opened, self._votes, self._models = opened, votes, models
        self._places, self._cases = np.array(list(voters)), list(voters.values())
        self._labels = list(dict.fromkeys(self._cases[0].item.choices))
        self._defaults = _mean_weights(list(map(default_weights, scored.values())))
        seen = self._views(self._cases)
        self._space = Space(seen)
        column = {plain_label(label): n for n, label in enumerate(self._labels)}
        right = [column[plain_label(opened.examples[n].answer)] for n in voters]
        row = {place: n for n, place in enumerate(voters)}
        self._labelled = ScoredExamples(
            self._space.points(seen),
            np.eye(len(self._labels))[right],
            np.array([row[place] for place in scored]),
            *self._tables(list(scored.values())),
        )
        self._fits: dict[frozenset[int], SupervisedFit] = {}
        self.fit = self._fit_without(frozenset())
        vectors = [case.vector for case in self._cases if case.vector is not None]
        self._familiarity = Familiarity(np.array(vectors))

    def apply(self, cases: Sequence[Case]) -> None:
        """Sets the cases' `calibration`, and adds the votes to their scores."""
        if not cases:
            return
        for case, point in zip(cases, self._space.points(self._views(cases)), strict=True):
            own = np.flatnonzero(np.isin(self._places, self._opened.twins_of(case.item)))
            case.is_example = bool(len(own))
            folds = frozenset((own % FOLDS).tolist())
            if len(folds) == min(FOLDS, len(self._cases)):
                continue
            fit, votes = self._fit_without(folds), {}
            offered = [proposal.text for proposal in case.proposals]
            if fit.voting is not None:
                votes = dict(zip(self._labels, (point @ fit.voting).tolist(), strict=True))
                for proposal in case.proposals:
                    proposal.scores[VOTES] = votes[proposal.text]
                case.neighbours = self._neighbours(point, own.tolist())
            biases = dict(zip(self._labels, fit.biases.tolist(), strict=True))
            case.calibration = Calibration(
                fit.examples,
                fit.weights,
                {label: biases[label] for label in offered},
                {label: votes[label] for label in offered if votes},
                fit.accuracy,
            )

    def familiarity(self, case: Case) -> float:
        return 1.0 if case.vector is None else float(self._familiarity.of(case.vector[None])[0])

    def _views(self, cases: Sequence[Case]) -> list[View]:
        return views(cases, self._models) if self._votes else [[None] * len(cases)]

    def _fit_without(self, folds: frozenset[int]) -> SupervisedFit:
        if folds not in self._fits:
            kept = ~np.isin(np.arange(len(self._cases)) % FOLDS, list(folds))
            self._fits[folds] = fit_labels(self._labelled.only(kept), self._defaults, self._votes)
        return self._fits[folds]

    def _tables(self, scored: Sequence[Case]) -> tuple[Matrix, NDArray[np.bool_]]:
        column = {label: n for n, label in enumerate(self._labels)}
        scores = np.zeros((len(scored), len(self._labels), len(self._defaults)))
        allowed = np.zeros(scores.shape[:2], bool)
        for row, case in enumerate(scored):
            columns = [column[proposal.text] for proposal in case.proposals]
            allowed[row, columns] = True
            for n, scorer in enumerate(self._defaults):
                scores[row, columns, n] = logprobs_of(case.proposals, scorer)
        return scores, allowed

    def _neighbours(self, point: Matrix, own: Sequence[int]) -> list[UsedExample]:
        alike = self._labelled.points @ point
        nearest = np.argsort(-alike, kind="stable")[: NEIGHBOURS_NOTED + len(own)]
        found = []
        for n in [n for n in nearest if n not in own][:NEIGHBOURS_NOTED]:
            case, answer = self._cases[n], self._labels[self._labelled.answers[n].argmax()]
            item = case.item
            found.append(UsedExample(item.id, item.question, answer, float(alike[n]), shown=False))
        return found


def _mean_weights(each: Sequence[Mapping[str, float]]) -> dict[str, float]:
    scorers = dict.fromkeys(scorer for weights in each for scorer in weights)
    return {s: float(np.mean([weights[s] for weights in each if s in weights])) for s in scorers}
