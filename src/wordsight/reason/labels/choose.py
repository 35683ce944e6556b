"""Closed questions: the scorers' weights, fitted on the examples where there are enough."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from wordsight.cases import Case
from wordsight.reason.calibration.calibrator import Calibrator
from wordsight.reason.calibration.sample import Lesson
from wordsight.reason.labels.scoring import list_labels
from wordsight.reason.labels.shortlist import shortlist
from wordsight.reason.labels.weights import default_weights
from wordsight.reason.prompts import use_template
from wordsight.reason.ranking import rank
from wordsight.reason.steps import Context, Step, in_turn, show_examples
from wordsight.settings.labelling import DEFAULT_CALIBRATION

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labeller:
    """The last three steps of a closed question. Examples are scored just as the rows are."""

    scorers: Step
    is_paid: bool = False  # then examples are scored only on request

    def pick_examples(self, cases: Sequence[Case], context: Context) -> None:
        """By default, a row that is calibrated is shown none."""
        is_asked_for = context.settings.shots is not None
        show_examples([c for c in cases if is_asked_for or not self._lesson(c, context)], context)

    def propose(self, cases: Sequence[Case], context: Context) -> None:
        in_turn(list_labels, shortlist, self.scorers)(cases, context)

    def choose(self, cases: Sequence[Case], context: Context) -> None:
        groups: dict[Lesson, list[Case]] = defaultdict(list)
        for case in cases:
            if lesson := self._lesson(case, context):
                groups[lesson].append(case)
        for lesson, group in groups.items():
            self._calibrator(lesson, context).apply(group)
        for case in cases:
            fit = case.calibration
            weights = default_weights(case) | dict(fit.weights if fit else {})
            case.candidates = rank(case, weights, fit.biases if fit else {})

    def _lesson(self, case: Case, context: Context) -> Lesson | None:
        most = context.settings.calibrate
        if most is None:
            most = 0 if self.is_paid else DEFAULT_CALIBRATION
        return context.pool.lessons.for_item(case.item, most) if context.pool else None

    def _calibrator(self, lesson: Lesson, context: Context) -> Calibrator:
        settings, pool = context.settings, context.pool
        assert pool

        def score(examples: Sequence[Case]) -> None:
            if settings.parts.llm_answers:
                pool.show(examples, settings.shots or 0)
            use_template(examples, settings)
            self.propose(examples, context)

        if lesson not in pool.calibrators:
            count = f"{len(lesson.places):,}"
            cost = f", which takes up to {count} more requests to the server" * self.is_paid
            log.info("Calibrating on %s examples%s.", count, cost)
            pool.calibrators[lesson] = Calibrator(
                lesson, pool.solved, score, settings, context.models
            )
        return pool.calibrators[lesson]
