"""Have a local LLM score the candidates for an open question, and add its own."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from wordsight.cases import Case, Proposal, Solved, consult_each
from wordsight.models.protocols import Completion, LanguageModel, Request
from wordsight.reason.answers import meaning, pooled
from wordsight.reason.probabilities import log_sum
from wordsight.reason.prompts import ANSWER_TOKENS, SPARE_TOKENS, llm_prompt
from wordsight.records import Item, Observation, UsedExample

# Beside the vision model's answers, a longer one is a sentence, and seldom right.
MAX_RIVAL_WORDS = 4

# A model that only continues text must be shown what a short answer is.
_FORMAT_EXAMPLES = [
    Solved(
        Case(
            Item(question=question), observations=[Observation("caption", f"A photo of {scene}.")]
        ),
        UsedExample("", question, answer),
    )
    for scene, question, answer in [
        ("a camel resting near some pyramids", "What country is this?", "egypt"),
        ("a woman kneading dough in a kitchen", "Why will she leave it for an hour?", "to rise"),
        ("a field of sunflowers under a blue sky", "Which season is it?", "summer"),
        ("a man holding a violin on a stage", "What is used to play this instrument?", "bow"),
    ]
]


def weigh(cases: Sequence[Case], llm: LanguageModel, scorer: str, own_answers: int) -> None:
    """Give each proposal that lacks one a score under the name `scorer`."""

    def requests(case: Case) -> list[Request]:
        options = tuple(_as_read(p.text, case) for p in case.proposals if scorer not in p.scores)
        if not (options or own_answers):
            return []
        raw = llm.continues_text and not case.template
        shown = replace(case, examples=_FORMAT_EXAMPLES) if raw and not case.examples else case
        questions = [rewrite.text for rewrite in case.rewrites] or [""]
        request = Request("", own_answers, options, ANSWER_TOKENS, raw=raw)
        if own_answers == 1:  # the answer may be this reply, which must then be whole
            request = replace(request, spare_tokens=SPARE_TOKENS)
        return [replace(request, prompt=llm_prompt(shown, llm, each)) for each in questions]

    completions = defaultdict(list)
    for case, _, completion in consult_each(llm, cases, requests):
        completions[id(case)].append(completion)
    for case in cases:
        if id(case) in completions and not case.error:
            _take(case, scorer, completions[id(case)])


def _as_read(answer: str, case: Case) -> str:
    """The LLM copies a sign's capitals, and would find the same word without them unlikely."""
    signs = " ".join(each.text for each in case.observations if each.kind == "ocr")
    found = signs and re.search(rf"\b{re.escape(answer)}\b", signs, re.IGNORECASE)
    return found[0] if found else answer


def _take(case: Case, scorer: str, completions: Sequence[Completion]) -> None:
    """With rewrites, a probability is the mean over the questions (Lan et al., 2023, Eq. 2)."""
    shares = [math.log(max(r.scores["weight"], 1e-9)) for r in case.rewrites] or [0.0]
    weighted = list(zip(shares, completions, strict=True))
    for n, proposal in enumerate([p for p in case.proposals if scorer not in p.scores]):
        proposal.scores[scorer] = log_sum(share + done.scores[n] for share, done in weighted)
    own = pooled(
        replace(reply, logprob=share + (reply.logprob or 0))
        for share, done in weighted
        for reply in done.replies
    )
    known = {meaning(proposal.text) for proposal in case.proposals}
    case.proposals += [
        Proposal(answer.text, {scorer: answer.logprob or 0})
        for answer in own
        if meaning(answer.text) not in known
        and not (known and len(answer.text.split()) > MAX_RIVAL_WORDS)
    ]
