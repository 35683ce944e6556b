"""Have the LLM weigh the candidates for an open question, and rank them."""

import math
from collections.abc import Sequence

from wordsight.cases import Case, consult_each, live
from wordsight.models.loading import Models
from wordsight.models.protocols import Request
from wordsight.reason.answers import meaning, pooled, softmax
from wordsight.reason.prompts import ANSWER_TOKENS, llm_prompt
from wordsight.records import Candidate
from wordsight.settings import Settings


def choose(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    def requests(case: Case) -> list[Request]:
        llm = models.llm
        prompt = llm_prompt(case, llm, candidates=_ranked(case) if llm.hosted else ())
        options = () if llm.hosted else tuple(p.text for p in case.proposals)
        return [Request(prompt, 1, options, ANSWER_TOKENS)]

    if cases and settings.parts.llm_answers:
        for case, _, completion in consult_each(models.llm, cases, requests):
            case.proposals = case.proposals[: len(completion.scores)]
            for proposal, score in zip(case.proposals, completion.scores, strict=True):
                proposal.scores["llm"] = score
            if not case.proposals:
                for reply in pooled(completion.replies):
                    chance = None if reply.logprob is None else math.exp(reply.logprob)
                    case.candidates = [Candidate(reply.text, chance)]
    for case in live(cases):
        case.candidates = case.candidates or _ranked(case)
        if not case.candidates:
            case.error = "no usable answer"


def _ranked(case: Case) -> list[Candidate]:
    struck = {meaning(text) for text in case.item.struck}
    proposals = [p for p in case.proposals if meaning(p.text) not in struck]
    scores = [p.scores["vision"] + 0.5 * p.scores.get("llm", 0) for p in proposals]
    shares = softmax(scores) if scores else []
    return [
        Candidate(p.text, s)
        for s, p in sorted(zip(shares, proposals, strict=True), key=lambda x: -x[0])
    ]
