"""Closed questions where the same scorers are asked about every row."""

from collections import defaultdict
from collections.abc import Sequence

from wordsight.cases import Case
from wordsight.reason.calibration.supervised import TEXT_VOTES
from wordsight.reason.examples.by_task import TrainingSet
from wordsight.reason.labels.scoring import list_labels
from wordsight.reason.labels.training import MOST_SCORED, Training
from wordsight.reason.labels.weights import note_opinions, ranked_labels
from wordsight.reason.steps import Context, Step, in_turn, show_examples


class Labeller:
    """The steps of a closed question. Examples go through the same ones as the rows."""

    def __init__(self, observe: Step, scorers: Step, votes: bool, is_paid: bool) -> None:
        self.propose = in_turn(list_labels, scorers)
        self._training = Training(
            "the method's models",
            in_turn(observe, show_requested_examples, self.propose),
            TEXT_VOTES if votes else None,
            most_scored=0 if is_paid else MOST_SCORED,
            notice="The examples take up to %s more requests to the server." * is_paid,
        )

    def pick_examples(self, cases: Sequence[Case], context: Context) -> None:
        """By default, a row that is calibrated is shown none."""
        if context.settings.shots is None:
            cases = [case for case in cases if not self._training.examples_for(case, context)]
        if context.pool:
            context.pool.show(
                cases,
                context.settings.examples_shown,
                by_image=context.settings.parts.vision_answers,
            )

    def choose(self, cases: Sequence[Case], context: Context) -> None:
        groups: dict[TrainingSet, list[Case]] = defaultdict(list)
        for case in cases:
            if examples := self._training.examples_for(case, context):
                groups[examples].append(case)
        for examples, group in groups.items():
            if calibrator := self._training.calibrator(examples, context):
                calibrator.apply(group)
        for case in cases:
            case.candidates = ranked_labels(case)
            note_opinions(case)


def show_requested_examples(cases: Sequence[Case], context: Context) -> None:
    if context.settings.shots and context.settings.parts.llm_answers:
        show_examples(cases, context)
