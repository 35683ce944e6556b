"""Learn from a sample of examples how far to trust each witness, and each label's bias."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from wordsight.cases import Case, Solved
from wordsight.models.loading import Models
from wordsight.reason.calibration.kernel_ridge import Electorate, Matrix, views
from wordsight.reason.calibration.logistic import fit_weights
from wordsight.reason.calibration.sample import FEWEST_EXAMPLES, Lesson
from wordsight.reason.examples.opened import AT_ONCE, SolvedItems
from wordsight.reason.labels.spelling import plain_label
from wordsight.reason.labels.weights import VOTES, default_weights
from wordsight.records import Calibration, UsedExample
from wordsight.settings import Settings

log = logging.getLogger(__name__)

VOTE_SCALE = 5.0  # brings votes to the range of log-probabilities
VOTE_WEIGHT = 0.6  # before any fitting
NEIGHBOURS_NOTED = 3


@dataclass(frozen=True)
class _Fit:
    ballots: Matrix | None
    calibration: Calibration


class Calibrator:
    """`score` has the witnesses score cases, just as they do the cases to be answered."""

    def __init__(
        self,
        lesson: Lesson,
        solved: SolvedItems,
        score: Callable[[Sequence[Case]], None],
        settings: Settings,
        models: Models,
    ) -> None:
        self._solved, self._models = solved, models
        self._may_look = settings.parts.vision_answers
        self._labels = list(dict.fromkeys(lesson.choices))
        scored = _scored_examples(lesson, solved, score, settings)
        self._places, self._cases = list(scored), list(scored.values())
        spoken = list(map(plain_label, self._labels))
        right = [spoken.index(plain_label(solved.examples[n].answer)) for n in self._places]
        self._answers = np.eye(len(spoken))[right]
        self._fit_on_all: _Fit | None = None
        self._electorate: Electorate | None = None
        if len(scored) < FEWEST_EXAMPLES:
            log.warning("Only %d examples got scores, so nothing is calibrated.", len(scored))
            return
        self._defaults = _usual_weights(self._cases)
        self._scores, self._allowed = self._tables()
        if settings.parts.llm_answers:  # `direct` is the vision model alone
            self._electorate = Electorate(views(self._cases, models, self._may_look))
            self._defaults[VOTES] = VOTE_WEIGHT
        self._fit_on_all = self._fit(np.ones(len(scored), bool))

    def apply(self, cases: Sequence[Case]) -> None:
        if not self._fit_on_all:
            return
        likeness = np.zeros((len(cases), len(self._cases)))
        if self._electorate:
            likeness = self._electorate.likeness(views(cases, self._models, self._may_look))
        for case, alike in zip(cases, likeness, strict=True):
            # A case that is among the examples gets a fit that has never seen its answer.
            voting = ~np.isin(self._places, self._solved.unusable_for(case.item))
            if not voting.any():
                continue
            fit = self._fit_on_all if voting.all() else self._fit(voting)
            votes = {}
            if fit.ballots is not None:
                tally = VOTE_SCALE * alike[voting] @ fit.ballots
                votes = dict(zip(self._labels, tally.tolist(), strict=True))
                for proposal in case.proposals:
                    proposal.scores[VOTES] = votes[proposal.text]
                case.examples = case.examples or self._neighbours(alike, voting)
            offered = [proposal.text for proposal in case.proposals]
            case.calibration = replace(
                fit.calibration,
                biases={label: fit.calibration.biases[label] for label in offered},
                votes={label: votes[label] for label in offered if votes},
            )

    def _fit(self, voting: NDArray[np.bool_]) -> _Fit:
        scores, answers, ballots = self._scores[voting], self._answers[voting], None
        if self._electorate:
            ballots, by_the_others = self._electorate.ballots(answers, voting)
            scores = np.dstack([scores, VOTE_SCALE * by_the_others])
        defaults = np.array([*self._defaults.values()])
        weights, biases = fit_weights(scores, self._allowed[voting], answers, defaults)
        calibration = Calibration(
            len(answers),
            dict(zip(self._defaults, weights.tolist(), strict=True)),
            dict(zip(self._labels, biases.tolist(), strict=True)),
        )
        return _Fit(ballots, calibration)

    def _tables(self) -> tuple[Matrix, NDArray[np.bool_]]:
        column = {label: n for n, label in enumerate(self._labels)}
        scores = np.zeros((*self._answers.shape, len(self._defaults)))
        allowed = np.zeros(self._answers.shape, bool)
        for row, case in enumerate(self._cases):
            for proposal in case.proposals:
                given = [proposal.scores.get(witness, 0.0) for witness in self._defaults]
                scores[row, column[proposal.text]] = given
                allowed[row, column[proposal.text]] = True
        return scores, allowed

    def _neighbours(self, alike: Matrix, voting: NDArray[np.bool_]) -> list[Solved]:
        ranked = [n for n in np.argsort(-alike, kind="stable") if voting[n]]
        found = []
        for n in ranked[:NEIGHBOURS_NOTED]:
            case, answer = self._cases[n], self._labels[self._answers[n].argmax()]
            record = UsedExample(case.item.id, case.item.question, answer, float(alike[n]), False)
            found.append(Solved(case, record))
        return found


def _scored_examples(
    lesson: Lesson, solved: SolvedItems, score: Callable[[Sequence[Case]], None], settings: Settings
) -> dict[int, Case]:
    solved.open(lesson.places)
    scored: dict[int, Case] = {}
    for start in range(0, len(lesson.places), AT_ONCE):
        part = {}
        for n in lesson.places[start : start + AT_ONCE]:
            seen = solved.cases[n]
            item = replace(seen.item, choices=lesson.choices, definitions=lesson.definitions)
            if not seen.error and (settings.parts.llm_answers or seen.pictures):
                part[n] = Case(item, seen.pictures, seen.observations)
        score(list(part.values()))
        scored |= {n: case for n, case in part.items() if not (case.error or case.candidates)}
    return scored


def _usual_weights(cases: Sequence[Case]) -> dict[str, float]:
    each = [default_weights(case) for case in cases]
    witnesses = dict.fromkeys(witness for weights in each for witness in weights)
    return {w: float(np.mean([weights[w] for weights in each if w in weights])) for w in witnesses}
