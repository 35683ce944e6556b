"""An open question for a large model, whose reply is the answer."""

from collections import defaultdict
from collections.abc import Sequence

from wordsight.cases import Case, consult, consult_each, live
from wordsight.models.protocols import Request
from wordsight.reason.answers import is_struck, meaning, pooled
from wordsight.reason.open.choose import ranked_answers
from wordsight.reason.probabilities import probability
from wordsight.reason.prompts import ANSWER_TOKENS, llm_prompt, vision_prompt, vision_request
from wordsight.reason.steps import Context
from wordsight.reason.voting import Vote, heuristics, question_weights
from wordsight.records import Candidate, Reply


def let_llm_decide(cases: Sequence[Case], context: Context) -> None:
    """It reads the candidates, and may overrule them. Each rewrite takes one more request."""
    llm = context.models.llm
    offered = {id(case): ranked_answers(case) for case in cases}

    def requests(case: Case) -> list[Request]:
        questions = [rewrite.text for rewrite in case.rewrites] or [""]
        prompts = [llm_prompt(case, llm, each, offered[id(case)]) for each in questions]
        return [Request(prompt, replies=1, max_tokens=ANSWER_TOKENS) for prompt in prompts]

    replies: dict[int, list[Reply]] = defaultdict(list)
    for case, _, completion in consult_each(llm, cases, requests):
        replies[id(case)].append(completion.replies[0])
    for case in live(cases):
        _decide(case, replies[id(case)], offered[id(case)])


def let_vision_decide(cases: Sequence[Case], context: Context) -> None:
    asked = [(c, vision_request(c, vision_prompt(c), replies=1)) for c in cases if c.pictures]
    for case, _, completion in consult(context.models.vision, asked) if asked else ():
        _decide(case, completion.replies[:1], [])


def _decide(case: Case, replies: Sequence[Reply], offered: list[Candidate]) -> None:
    votes = [
        Vote(answer.text, weight, probability(answer))
        for reply, weight in zip(replies, question_weights(case), strict=True)
        for answer in pooled([reply])
    ]
    if not votes:
        case.error = f"the reply {replies[0].text!r} holds no answer"
    elif own := heuristics(vote for vote in votes if not is_struck(case, vote.answer)):
        sure = None if any(vote.chance is None for vote in votes) else own[0].confidence
        said = {meaning(each.text) for each in own}
        case.candidates = [Candidate(e.text, sure and e.confidence) for e in own] + [
            _runner_up(each, sure) for each in offered if meaning(each.text) not in said
        ]


def _runner_up(candidate: Candidate, winner: float | None) -> Candidate:
    if winner is None or candidate.confidence is None:
        return Candidate(candidate.text, None)
    return Candidate(candidate.text, min(winner, (1 - winner) * candidate.confidence))
