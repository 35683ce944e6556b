"""The published methods' answers: one from each prompt, pooled, and then chosen among."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from wordsight.cases import Asked, Case, Proposal, Solved, consult, live, requests_for
from wordsight.models.protocols import Completion, Request
from wordsight.reason.answers import ask_until_answered, clean, is_struck, meaning, without_marks
from wordsight.reason.labels.scoring import closed_request, label_in
from wordsight.reason.papers.prompts import CHOOSING, PromptWriter, vqa_candidates
from wordsight.reason.probabilities import probability, softmax
from wordsight.reason.prompts import ANSWER_TOKENS, question_of
from wordsight.reason.ranking import LLM, rank_by
from wordsight.reason.spelling import check_choices, spoken
from wordsight.reason.steps import Context
from wordsight.reason.voting import Vote, heuristics, normalised, question_weights
from wordsight.records import Candidate, Reply

VOTES_ALONE = "votes"  # the scorer's name where the LLM gave no probabilities
Ballot: TypeAlias = list[Reply]  # what one prompt gave, best first: its reply, or every choice
Groups: TypeAlias = Callable[[Sequence[Solved], int], list[Sequence[Solved]]]


def consecutive(examples: Sequence[Solved], count: int) -> list[Sequence[Solved]]:
    """PICa gives each prompt the next best examples."""
    ends = [len(examples) * n // count for n in range(count + 1)]
    return [examples[ends[n] : ends[n + 1]] for n in range(count)]


def interleaved(examples: Sequence[Solved], count: int) -> list[Sequence[Solved]]:
    """Prophet spreads them evenly."""
    return [examples[n::count] for n in range(count)]


@dataclass(frozen=True)
class Ensemble:
    """A paper's `propose` and `choose` steps, for open questions and for multiple choice."""

    write: PromptWriter
    groups: Groups = consecutive
    likeliest_wins: bool = False  # in place of a vote among the groups
    examples_when_choosing: int | None = None
    asks_again: bool = True  # for more beams, after a reply that is no answer

    def propose(self, cases: Sequence[Case], context: Context) -> None:
        """One prompt for each rewrite and group of examples, the groups changing fastest."""

        def prompts(case: Case) -> list[str]:
            questions = [each.text for each in case.rewrites] or [question_of(case.item)]
            return [
                self.write(case, context, question, group, vqa_candidates(case))
                for question in questions
                for group in self._groups(case, context)
            ]

        ballots = self._ballots(cases, context, prompts)
        for case in live(cases):
            votes = self._votes(case, ballots[id(case)])
            scorer = VOTES_ALONE if any(vote.chance is None for vote in votes) else LLM
            # With no usable reply, Prophet falls back on the VQA model's candidates.
            fallback = [] if case.item.choices else vqa_candidates(case)
            case.proposals = [
                Proposal(each.text, {scorer: math.log(max(each.confidence or 0, 1e-300))})
                for each in heuristics(votes, bool(case.item.choices)) or fallback
            ]

    def choose(self, cases: Sequence[Case], context: Context) -> None:
        scorers = {id(c): next(iter(c.proposals[0].scores)) for c in cases if c.proposals}
        for case in cases:
            case.candidates = rank_by(case, scorers.get(id(case), LLM))
        if "choosing" not in context.settings.rq_without:
            self._ask_to_choose(
                [c for c in cases if len(c.rewrites) > 1 < len(c.candidates)], context
            )
        for case in cases:
            if scorers.get(id(case)) == VOTES_ALONE:
                case.candidates = [replace(each, confidence=None) for each in case.candidates]

    def _ask_to_choose(self, cases: Sequence[Case], context: Context) -> None:
        """The second prompt: the original question, with the candidates. Its reply is final."""

        def prompts(case: Case) -> list[str]:
            listed = normalised(case.candidates)
            if "confidences" in context.settings.rq_without:
                listed = [replace(each, confidence=None) for each in listed]
            examples = self._groups(case, context)[0][: self.examples_when_choosing]
            return [CHOOSING(case, context, question_of(case.item), examples, listed)]

        ballots = self._ballots(cases, context, prompts)
        for case in live(cases):
            for reply in ballots[id(case)][0][:1]:
                key, text = (str, reply.text) if case.item.choices else (meaning, clean(reply.text))
                same = [each for each in case.candidates if key(each.text) == key(text)]
                others = [each for each in case.candidates if each not in same]
                case.candidates = (same or [Candidate(text, probability(reply))]) + others

    def _ballots(
        self, cases: Sequence[Case], context: Context, prompts: Callable[[Case], list[str]]
    ) -> dict[int, list[Ballot]]:
        """By case, each prompt's greedy reply or, if that is no answer, its best usable beam."""
        if not cases:
            return {}
        llm = context.models.llm
        written = requests_for(cases, lambda case: _requests(case, prompts(case), context))
        found: dict[tuple[int, str], Ballot] = {}

        def ask(asked: Sequence[Asked], count: int) -> list[Asked]:
            unanswered = []
            wider = [(case, replace(each, replies=each.replies and count)) for case, each in asked]
            for case, request, done in consult(llm, wider):
                found[id(case), request.prompt] = ballot = _ballot(case, done)
                if not (ballot or case.item.choices) and self.asks_again:
                    unanswered.append((case, request))
            return unanswered

        ask_until_answered(written, ask)
        ballots = defaultdict(list)
        for case, request in written:
            ballots[id(case)].append(found.get((id(case), request.prompt), []))
        return ballots

    def _groups(self, case: Case, context: Context) -> list[Sequence[Solved]]:
        return self.groups(
            case.examples, max(1, min(context.settings.ensemble, len(case.examples)))
        )

    def _votes(self, case: Case, ballots: list[Ballot]) -> list[Vote]:
        weights = question_weights(case)
        size, votes = len(ballots) // len(weights), []
        for n, weight in enumerate(weights):
            group = ballots[n * size : (n + 1) * size]
            if self.likeliest_wins and all(r.logprob is not None for b in group for r in b):
                group = [
                    max(group, key=lambda ballot: (ballot[0].logprob or 0) if ballot else -math.inf)
                ]
            votes += [Vote(r.text, weight / len(group), probability(r)) for b in group for r in b]
        return votes


def _requests(case: Case, prompts: Sequence[str], context: Context) -> list[Request]:
    llm, choices = context.models.llm, case.item.choices
    requests = [Request(prompt, 1, max_tokens=ANSWER_TOKENS) for prompt in prompts]
    if choices:
        check_choices(choices, llm, None)
        scoring = context.settings.decode == "score"
        requests = [closed_request(prompt, spoken(choices), llm, scoring) for prompt in prompts]
    # These prompts were written to be continued, so they get no chat template.
    return [replace(each, raw=llm.continues_text) for each in requests]


def _ballot(case: Case, completion: Completion) -> Ballot:
    if not case.item.choices:
        return [r for r in without_marks(completion.replies) if not is_struck(case, r.text)][:1]
    words = spoken(case.item.choices)
    if not completion.scores:
        label = label_in(completion, words, case)
        return [replace(completion.replies[0], text=label)] if label else []
    shares = sorted(zip(softmax(completion.scores), words, strict=True), key=lambda pair: -pair[0])
    allowed = [(share, label) for share, label in shares if label not in case.item.struck]
    return [Reply(label, math.log(max(share, 1e-300))) for share, label in allowed]
