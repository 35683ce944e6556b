"""Scores less what the model says with nothing to go by, so that no label wins as a likely string.

Zhao et al., 2021, Calibrate Before Use.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from PIL import Image

from wordsight.cases import Case, Proposal, unsettled
from wordsight.files.images import Picture, identify
from wordsight.reason.labels.scoring import llm_scores, vision_scores
from wordsight.reason.labels.weights import LETTERS, is_multiple_choice
from wordsight.reason.probabilities import log_sum
from wordsight.reason.ranking import LLM, VISION
from wordsight.reason.spelling import is_verdict
from wordsight.reason.steps import Context, Step
from wordsight.records import Observation

NOTHING = "N/A"


def vision_scores_without_lean(cases: Sequence[Case], context: Context) -> None:
    vision_scores(cases, context)
    _remove_lean([c for c in cases if c.pictures], context, vision_scores, VISION, LETTERS)


def llm_scores_without_lean(cases: Sequence[Case], context: Context) -> None:
    """What the LLM makes of a question's few choices unaided is knowledge, and stays."""
    llm_scores(cases, context)
    _remove_lean([c for c in cases if not is_multiple_choice(c.item)], context, llm_scores, LLM)


def _remove_lean(cases: Sequence[Case], context: Context, score: Step, *scorers: str) -> None:
    cases = [case for case in unsettled(cases) if not is_verdict(case.item.choices)]
    if not (blanks := list(map(_blank, cases))):
        return
    score(blanks, context)
    for case, blank in zip(cases, blanks, strict=True):
        pairs = list(zip(case.proposals, blank.proposals, strict=True))
        for scorer in scorers:
            if all(scorer in seen.scores and scorer in unseen.scores for seen, unseen in pairs):
                gains = [seen.scores[scorer] - unseen.scores[scorer] for seen, unseen in pairs]
                total = log_sum(gains)
                for proposal, gain in zip(case.proposals, gains, strict=True):
                    proposal.scores[scorer] = gain - total


def _blank(case: Case) -> Case:
    return Case(
        replace(case.item, text=NOTHING if case.item.text else ""),
        dict.fromkeys(case.pictures, _grey()),
        [Observation("description", NOTHING, image=side) for side in range(len(case.words()))],
        proposals=[Proposal(each.text) for each in case.proposals],
        template=case.template,
    )


@cache
def _grey() -> Picture:
    return identify(Image.new("RGB", (64, 64), "gray"))
