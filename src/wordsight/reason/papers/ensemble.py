"""The published methods' answers: one from each prompt, pooled, and then chosen among."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from wordsight.cases import Asked, Case, Solved, consult, live, requests_for
from wordsight.models.loading import Models
from wordsight.models.protocols import Completion, LanguageModel, Request
from wordsight.reason.answers import ask_until_answered, clean, is_struck, meaning, without_marks
from wordsight.reason.papers import prompts as layouts
from wordsight.reason.probabilities import probability
from wordsight.reason.prompts import ANSWER_TOKENS
from wordsight.records import Candidate, Reply
from wordsight.settings import Settings

_LAYOUTS = {"rq": layouts.ANSWERING, "pica": layouts.PICA, "prophet": layouts.PROPHET}
_SYNTHETIC_WHEN_CHOOSING = 5


class Vote(NamedTuple):
    answer: str
    weight: float  # P(E), of the question that was asked
    chance: float | None  # P(A|E); None from a server that gives no probabilities


def heuristics(votes: Iterable[Vote]) -> list[Candidate]:
    """Lan et al.'s Equation 2: the sum of P(E) P(A|E) over the prompts that gave each answer."""
    totals: dict[str, float] = defaultdict(float)
    wordings: dict[str, str] = {}
    for answer, weight, chance in votes:
        if key := meaning(answer).removeprefix("to "):
            wordings.setdefault(key, clean(answer))
            totals[key] += weight * (1.0 if chance is None else chance)
    return [Candidate(wordings[k], totals[k]) for k in sorted(totals, key=lambda k: -totals[k])]


def normalised(candidates: Sequence[Candidate]) -> list[Candidate]:
    """As the choosing prompt shows them (the paper's Figure 5)."""
    total = sum(each.confidence or 0 for each in candidates) or 1
    return [Candidate(each.text, (each.confidence or 0) / total) for each in candidates]


def vote(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    if not cases:
        return
    llm, unsure = models.llm, set()
    replies = _replies(cases, llm, lambda case: _prompts(case, llm, settings))
    for case in live(cases):
        # With no usable reply, Prophet falls back on the VQA model's candidates.
        case.candidates = heuristics(_votes(case, replies[id(case)], settings)) or [
            each for each in case.candidates if not is_struck(case, each.text)
        ]
        if not case.candidates:
            case.error = "no usable answer"
        if any(reply.logprob is None for reply in replies[id(case)]):
            unsure.add(id(case))
    if "choosing" not in settings.rq_without:
        _choose([c for c in cases if len(c.rewrites) > 1 < len(c.candidates)], llm, settings)
    for case in cases:
        if id(case) in unsure:
            case.candidates = [replace(each, confidence=None) for each in case.candidates]


def _prompts(case: Case, llm: LanguageModel, settings: Settings) -> list[str]:
    """One for each rewrite and group of examples, the groups changing fastest."""
    questions = [each.text for each in case.rewrites] or [case.item.question]
    if layout := _LAYOUTS.get(settings.parts.wording or "rq"):
        return [
            layouts.published_prompt(layout, case, llm, question, group, case.candidates)
            for question in questions
            for group in _groups(case, settings)
        ]
    return [layouts.img2prompt_prompt(case, llm, q, settings.guided.pairs) for q in questions]


def _replies(
    cases: Sequence[Case], llm: LanguageModel, prompts: Callable[[Case], list[str]]
) -> dict[int, list[Reply]]:
    """By case, each prompt's greedy reply or, if that is no answer, its best usable beam."""
    # These prompts were written to be continued, so they get no chat template.
    raw = getattr(llm, "continues_text", False)
    written = requests_for(
        cases, lambda case: [Request(p, max_tokens=ANSWER_TOKENS, raw=raw) for p in prompts(case)]
    )
    found: dict[tuple[int, str], Reply] = {}

    def ask(asked: Sequence[Asked], count: int) -> list[Asked]:
        unanswered = []
        wider = [(case, replace(request, replies=count)) for case, request in asked]
        for case, request, done in consult(llm, wider):
            if usable := _usable(case, done):
                found[id(case), request.prompt] = usable
            elif not llm.hosted:
                unanswered.append((case, request))
        return unanswered

    ask_until_answered(written, ask)
    replies = defaultdict(list)
    for case, request in written:
        replies[id(case)].append(found.get((id(case), request.prompt), Reply("", -math.inf)))
    return replies


def _usable(case: Case, completion: Completion) -> Reply | None:
    return next((r for r in without_marks(completion.replies) if not is_struck(case, r.text)), None)


def _groups(case: Case, settings: Settings) -> list[Sequence[Solved]]:
    """PICa gives each prompt the next best examples. Prophet spreads them evenly."""
    examples = case.examples
    count = min(settings.prompts, len(examples))
    if count <= 1:
        return [examples]
    if settings.parts.wording == "prophet":
        return [examples[n::count] for n in range(count)]
    ends = [len(examples) * n // count for n in range(count + 1)]
    return [examples[ends[n] : ends[n + 1]] for n in range(count)]


def _votes(case: Case, replies: list[Reply], settings: Settings) -> list[Vote]:
    weights = [each.scores["weight"] for each in case.rewrites] or [1.0]
    size, votes = len(replies) // len(weights), []
    for n, weight in enumerate(weights):
        group = replies[n * size : (n + 1) * size]
        if settings.parts.wording == "pica" and all(r.logprob is not None for r in group):
            group = [max(group, key=lambda reply: reply.logprob or 0)]
        votes += [Vote(reply.text, weight / len(group), probability(reply)) for reply in group]
    return votes


def _choose(cases: Sequence[Case], llm: LanguageModel, settings: Settings) -> None:
    """The second prompt: the original question, with the candidates. Its reply is final."""

    def prompts(case: Case) -> list[str]:
        listed = normalised(case.candidates)
        if "confidences" in settings.rq_without:
            listed = [replace(each, confidence=None) for each in listed]
        examples = _groups(case, settings)[0]
        if settings.parts.wording == "img2prompt":
            examples = examples[:_SYNTHETIC_WHEN_CHOOSING]
        question = case.item.question
        return [layouts.published_prompt(layouts.CHOOSING, case, llm, question, examples, listed)]

    replies = _replies(cases, llm, prompts)
    for case in live(cases):
        (reply,) = replies[id(case)]
        if key := meaning(reply.text):
            same = [each for each in case.candidates if meaning(each.text) == key]
            others = [each for each in case.candidates if each not in same]
            case.candidates = (same or [Candidate(clean(reply.text), probability(reply))]) + others
