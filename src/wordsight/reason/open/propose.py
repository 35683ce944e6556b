"""Ask the vision model for its own answers to an open question."""

import re
from collections.abc import Sequence
from dataclasses import replace

from wordsight.cases import Case, Proposal, consult
from wordsight.models.loading import Models
from wordsight.models.protocols import Request
from wordsight.reason.answers import capitalised, pooled
from wordsight.reason.prompts import SPARE_TOKENS, vision_prompt, vision_request
from wordsight.reason.ranking import VISION
from wordsight.reason.steps import Context

BEAMS = 8
BEAMS_AT_LOW_EFFORT = 3  # no LLM will choose among them, so only the best matters
# A glance misses small things, on which a count or a yes or no often turns.
_NEEDS_FULL_LOOK = re.compile(
    r"^\W*(is|are|was|were|do|does|did|has|have|can)\b|\b(how many|number of|count)\b", re.I
)


def vision_beams(cases: Sequence[Case], context: Context) -> None:
    is_low = context.settings.effort == "low"
    propose(cases, context.models, BEAMS_AT_LOW_EFFORT if is_low else BEAMS, may_glance=is_low)


def propose(cases: Sequence[Case], models: Models, beams: int, may_glance: bool = False) -> None:
    def request(case: Case) -> Request:
        asked = vision_request(case, vision_prompt(case), beams)
        glance = may_glance and not _NEEDS_FULL_LOOK.search(case.item.question)
        return replace(asked, spare_tokens=SPARE_TOKENS, glance=glance)

    asked = [(case, request(case)) for case in cases if case.pictures and models.vision_answers]
    for case, _, completion in consult(models.vision, asked) if asked else []:
        case.proposals = [
            Proposal(answer.text, {VISION: answer.logprob or 0.0})
            for answer in pooled(completion.replies)
        ]


def score_by_sight(cases: Sequence[Case], models: Models) -> None:
    """Have the vision model score the answers that others have added to its own."""
    asked = []
    for case in cases:
        unscored = [p.text for p in case.proposals if VISION not in p.scores]
        if 0 < len(unscored) < len(case.proposals):
            options = tuple(map(capitalised, unscored))
            asked.append((case, vision_request(case, vision_prompt(case), options=options)))
    for case, _, completion in consult(models.vision, asked) if asked else []:
        proposals = [p for p in case.proposals if VISION not in p.scores]
        for proposal, score in zip(proposals, completion.scores, strict=True):
            proposal.scores[VISION] = score
