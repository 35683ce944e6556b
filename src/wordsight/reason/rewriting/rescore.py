"""Our use of rewrites: the LLM's best few answers, checked against each self-contained question.

Given a description, a small LLM tends to answer with a piece of it, whichever rewrite it is
asked. A rewrite needs no description, so asked alone it draws on what the LLM knows.
"""

from collections.abc import Sequence
from dataclasses import replace

from wordsight.cases import Case, Proposal, live
from wordsight.models.protocols import LanguageModel
from wordsight.models.text.frequencies import words_of
from wordsight.reason.open.llm_scores import weigh
from wordsight.reason.ranking import LLM, belief, rank
from wordsight.reason.steps import Context
from wordsight.records import Candidate, Item

BEAMS = 6
REWRITES = "rewrites"
# Chosen on A-OKVQA's training questions.
WEIGHTS = {LLM: 1.0, REWRITES: 0.75}
# A question alone cannot know a name on a sign, so it may doubt an answer only so much.
MOST_DOUBT = 3.0
ECHO_DOUBT = 3.0  # for an answer that only repeats words of the question


def ask_rewrites_alone(cases: Sequence[Case], context: Context) -> None:
    models = context.models
    plain = [(case, replace(case, rewrites=[])) for case in cases]
    _weigh_copies(plain, models.llm, BEAMS)
    for case, copy in plain:
        case.proposals = copy.proposals
    alone = {id(case): _alone(case) for case in cases}
    _weigh_copies([(case, copy) for case in cases for copy in alone[id(case)]], models.llm, 0)
    for case in live(cases):
        if case.proposals:  # any other case is left to a step that looks further
            case.candidates = _ranked(case, alone[id(case)])


def _alone(case: Case) -> list[Case]:
    """Each rewrite as a case with no description. A lone answer needs no second look."""
    return [
        Case(
            Item(question=rewrite.text),
            proposals=[Proposal(each.text) for each in case.proposals],
            calls=case.calls,
            cuts=case.cuts,
        )
        for rewrite in (case.rewrites if len(case.proposals) > 1 else ())
    ]


def _weigh_copies(pairs: list[tuple[Case, Case]], llm: LanguageModel, own_answers: int) -> None:
    """A copy writes to its case's trace, and its failure is the case's."""
    weigh([copy for _, copy in pairs], llm, LLM, own_answers)
    for case, copy in pairs:
        case.error = case.error or copy.error


def _ranked(case: Case, alone: list[Case]) -> list[Candidate]:
    for proposal in case.proposals:
        proposal.scores[REWRITES] = 0.0
    for rewrite, copy in zip(case.rewrites, alone, strict=False):
        best = max(each.scores[LLM] for each in copy.proposals)
        asked = set(words_of(rewrite.text))
        for proposal, each in zip(case.proposals, copy.proposals, strict=True):
            doubt = min(best - each.scores[LLM], MOST_DOUBT)
            doubt += ECHO_DOUBT * asked.issuperset(words_of(each.text))
            proposal.scores[REWRITES] -= rewrite.scores["weight"] * doubt
    # The rewrites move probability between the answers; what the LLM gave to others stays there.
    return rank(case, WEIGHTS, total=belief(case, LLM))
