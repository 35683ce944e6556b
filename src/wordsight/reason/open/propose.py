"""Ask the vision model for its own answers to an open question."""

from collections.abc import Sequence
from dataclasses import replace

from wordsight.cases import Case, Proposal, consult
from wordsight.models.loading import Models
from wordsight.reason.answers import capitalised, pooled
from wordsight.reason.prompts import SPARE_TOKENS, vision_prompt, vision_request
from wordsight.reason.ranking import VISION
from wordsight.reason.steps import Context

BEAMS = 8
BEAMS_AT_LOW_EFFORT = 3  # no LLM will choose among them, so only the best matters


def vision_beams(cases: Sequence[Case], context: Context) -> None:
    beams = BEAMS_AT_LOW_EFFORT if context.settings.effort == "low" else BEAMS
    propose(cases, context.models, beams)


def propose(cases: Sequence[Case], models: Models, beams: int) -> None:
    seen = [case for case in cases if case.pictures and models.vision_answers]
    asked = [
        (case, replace(vision_request(case, vision_prompt(case), beams), spare_tokens=SPARE_TOKENS))
        for case in seen
    ]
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
