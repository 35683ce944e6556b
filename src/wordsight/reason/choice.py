"""Have the LLM weigh the candidates, and rank them."""

import math
from collections.abc import Sequence

from wordsight.cases import Case, Proposal, consult, live
from wordsight.errors import RowError
from wordsight.models.loading import Models
from wordsight.models.protocols import Completion, LanguageModel, Request
from wordsight.reason.answers import matching_choice, meaning, pooled, softmax
from wordsight.reason.candidates import ANSWER_TOKENS
from wordsight.reason.prompts import llm_prompt
from wordsight.records import Candidate
from wordsight.settings import Settings

LLM_WEIGHT = 0.5


def choose(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    if cases and settings.parts.llm_answers:
        asked = []
        for case in cases:
            try:
                asked.append((case, _request(case, settings, models.llm)))
            except RowError as error:
                case.error = str(error)
        for case, request, completion in consult(models.llm, asked):
            _take(case, request, completion)
    for case in live(cases):
        case.candidates = _ranked(case)
        if not case.candidates:
            case.error = "no usable answer"


def unreadable_choices(choices: Sequence[str], llm: LanguageModel) -> str | None:
    """Why the LLM could not tell these choices apart, if so."""
    seen: dict[str, str] = {}
    for choice in choices:
        read = " ".join(llm.readable(choice).split())
        if seen.setdefault(read, choice) != choice:
            return f"{llm.name} cannot tell {seen[read]!r} from {choice!r}: reword one of them"
    return None


def _request(case: Case, settings: Settings, llm: LanguageModel) -> Request:
    choices = case.item.choices
    if problem := unreadable_choices(choices, llm):
        raise RowError(problem)
    prompt = llm_prompt(case, llm, "", _ranked(case) if llm.hosted else ())
    if choices and settings.decode == "score":
        return Request(prompt, options=tuple(dict.fromkeys(choices)))
    options = () if choices or llm.hosted else tuple(p.text for p in case.proposals)
    return Request(prompt, replies=1, options=options, max_tokens=ANSWER_TOKENS)


def _take(case: Case, request: Request, completion: Completion) -> None:
    if completion.scores:
        case.proposals = case.proposals or [Proposal(option) for option in request.options]
        for proposal, score in zip(case.proposals, completion.scores, strict=True):
            proposal.llm = score
    else:
        case.proposals = []
    known = {meaning(p.text) for p in case.proposals}
    floor = min((p.vision for p in case.proposals if p.vision is not None), default=None)
    for reply in pooled(completion.replies):
        if meaning(reply.text) not in known:
            vision = None if floor is None else floor - math.log(2)
            case.proposals.append(Proposal(reply.text, vision, reply.logprob))


def _ranked(case: Case) -> list[Candidate]:
    choices = case.item.choices
    struck = {meaning(text) for text in case.item.struck}
    proposals = [p for p in case.proposals if meaning(p.text) not in struck]
    if len(case.proposals) == 1 and proposals:
        p = proposals[0]
        logprob = p.llm if p.vision is None else p.vision
        text = matching_choice(p.text, choices) if choices else p.text
        return [Candidate(text, None if logprob is None else math.exp(logprob))] if text else []
    if not proposals:
        return []
    scores = [
        (p.vision or 0) + (p.llm or 0) * (1 if p.vision is None else LLM_WEIGHT) for p in proposals
    ]
    ranked = sorted(zip(softmax(scores), proposals, strict=True), key=lambda pair: -pair[0])
    return [
        Candidate(p.text, share / copies)
        for share, p in ranked
        for copies in [choices.count(p.text) or 1]
        for _ in range(copies)
    ]
