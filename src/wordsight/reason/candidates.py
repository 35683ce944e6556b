"""Ask the vision model for its own answers to an open question."""

from collections.abc import Sequence

from wordsight.cases import Case, Proposal, consult
from wordsight.models.loading import Models
from wordsight.models.protocols import Request
from wordsight.reason.answers import capitalised, pooled
from wordsight.reason.prompts import ANSWER_TOKENS, SPARE_TOKENS, vision_prompt

BEAMS = 8


def propose(cases: Sequence[Case], models: Models, beams: int = BEAMS) -> None:
    asked = [
        (
            case,
            Request(
                vision_prompt(case),
                beams,
                (),
                ANSWER_TOKENS,
                "",
                (*case.pictures.values(),),
                SPARE_TOKENS,
            ),
        )
        for case in cases
        if case.pictures and models.vision_answers
    ]
    for case, _, completion in consult(models.vision, asked) if asked else []:
        case.proposals = [
            Proposal(answer.text, {"vision": answer.logprob or 0.0})
            for answer in pooled(completion.replies)
        ]


def score_by_sight(cases: Sequence[Case], models: Models) -> None:
    """Have the vision model score the answers that others have added to its own."""
    asked = []
    for case in cases:
        unscored = [p.text for p in case.proposals if "vision" not in p.scores]
        if 0 < len(unscored) < len(case.proposals):
            options, pictures = tuple(map(capitalised, unscored)), (*case.pictures.values(),)
            asked.append((case, Request(vision_prompt(case), options=options, pictures=pictures)))
    for case, _, completion in consult(models.vision, asked) if asked else []:
        proposals = [p for p in case.proposals if "vision" not in p.scores]
        for proposal, score in zip(proposals, completion.scores, strict=True):
            proposal.scores["vision"] = score
