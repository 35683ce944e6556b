"""Ask the vision model for its own answers."""

from collections.abc import Sequence

from wordsight.cases import Case, Proposal, consult
from wordsight.models.loading import Models
from wordsight.models.protocols import Request
from wordsight.reason.answers import pooled
from wordsight.reason.prompts import vision_prompt
from wordsight.settings import Settings

BEAMS = 8
ANSWER_TOKENS = 10


def propose(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    asked = [(case, _request(case, settings)) for case in cases if case.pictures]
    if not asked:
        return
    for case, request, completion in consult(models.vision, asked):
        if request.options:
            scores = zip(dict.fromkeys(case.item.choices), completion.scores, strict=True)
            case.proposals = [Proposal(choice, vision=score) for choice, score in scores]
        else:
            case.proposals = [Proposal(a.text, a.logprob) for a in pooled(completion.replies)]


def _request(case: Case, settings: Settings) -> Request:
    prompt, pictures = vision_prompt(case), tuple(case.pictures.values())
    if case.item.choices and (settings.decode == "score" or settings.parts.llm_answers):
        # The vision model starts its answers with a capital.
        options = tuple(c[:1].upper() + c[1:] for c in dict.fromkeys(case.item.choices))
        return Request(prompt, options=options, pictures=pictures)
    beams = BEAMS if settings.parts.llm_answers else 1
    return Request(prompt, replies=beams, max_tokens=ANSWER_TOKENS, pictures=pictures)
