"""Closed questions: score the allowed answers, so that the answer is always one of them."""

import math
from collections.abc import Sequence

from wordsight.cases import Case, Proposal, consult, consult_each, live
from wordsight.errors import RowError
from wordsight.models.loading import Models
from wordsight.models.protocols import Completion, LanguageModel, Request
from wordsight.reason.answers import capitalised, matching_choice, softmax
from wordsight.reason.prompts import ANSWER_TOKENS, llm_prompt, vision_prompt
from wordsight.records import Candidate
from wordsight.settings import Settings

LLM_WEIGHT = 0.5


def label(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    parts, scoring = settings.parts, settings.decode == "score"
    for case in cases:
        choices = dict.fromkeys(case.item.choices)
        case.proposals = [Proposal(choice) for choice in choices if choice not in case.item.struck]
    seen = [case for case in cases if case.pictures and parts.vision_answers]
    if seen and models.vision_answers and (scoring or not parts.llm_answers):
        asked = [(case, _vision_request(case, scoring)) for case in seen]
        for case, _, completion in consult(models.vision, asked):
            _take(case, completion, "vision")
    if live(cases) and parts.llm_answers:
        llm = models.llm
        for case, _, done in consult_each(llm, cases, lambda c: [_llm_request(c, llm, scoring)]):
            _take(case, done, "llm")
    for case in live(cases):
        case.candidates = case.candidates or _ranked(case)


def unreadable_choices(choices: Sequence[str], llm: LanguageModel) -> str | None:
    """Why the LLM could not tell these choices apart, if so."""
    seen: dict[str, str] = {}
    for choice in choices:
        read = " ".join(llm.readable(choice).split())
        if seen.setdefault(read, choice) != choice:
            return f"{llm.name} cannot tell {seen[read]!r} from {choice!r}: reword one of them"
    return None


def _vision_request(case: Case, scoring: bool) -> Request:
    options = tuple(capitalised(p.text) for p in case.proposals) if scoring else ()
    pictures = tuple(case.pictures.values())
    return Request(vision_prompt(case), int(not scoring), options, ANSWER_TOKENS, pictures=pictures)


def _llm_request(case: Case, llm: LanguageModel, scoring: bool) -> Request:
    if problem := unreadable_choices(case.item.choices, llm):
        raise RowError(problem)
    prompt = llm_prompt(case, llm, candidates=_ranked(case) if llm.hosted and case.pictures else ())
    options = tuple(p.text for p in case.proposals) if scoring else ()
    return Request(prompt, int(not scoring), options, ANSWER_TOKENS)


def _take(case: Case, completion: Completion, role: str) -> None:
    if completion.scores:
        for proposal, score in zip(case.proposals, completion.scores, strict=True):
            proposal.scores[role] = score
        return
    reply = completion.replies[0]
    if choice := matching_choice(reply.text, [p.text for p in case.proposals]):
        confidence = None if reply.logprob is None else math.exp(reply.logprob)
        case.candidates = [Candidate(choice, confidence)]
    else:
        case.error = f"the reply {reply.text!r} is none of the allowed answers"


def _ranked(case: Case) -> list[Candidate]:
    weights = {"vision": 1.0, "llm": LLM_WEIGHT if "vision" in case.proposals[0].scores else 1.0}
    scores = [
        sum(weights[role] * score for role, score in p.scores.items()) for p in case.proposals
    ]
    ranked = sorted(zip(softmax(scores), case.proposals, strict=True), key=lambda pair: -pair[0])
    return [
        Candidate(p.text, share / copies)
        for share, p in ranked
        for copies in [case.item.choices.count(p.text)]
        for _ in range(copies)
    ]
