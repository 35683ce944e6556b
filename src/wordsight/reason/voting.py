"""Pool the answers that several prompts gave (Lan et al., 2023, Equation 2)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from wordsight.cases import Case
from wordsight.reason.answers import clean, meaning
from wordsight.records import Candidate


class Vote(NamedTuple):
    answer: str
    weight: float  # P(E), of the question that was asked
    chance: float | None  # P(A|E); None from a server that gives no probabilities


def heuristics(votes: Iterable[Vote], verbatim: bool = False) -> list[Candidate]:
    """Lan et al.'s Equation 2: the sum of P(E) P(A|E) over the prompts that gave each answer."""
    totals: dict[str, float] = defaultdict(float)
    wordings: dict[str, str] = {}
    for answer, weight, chance in votes:
        if key := answer if verbatim else meaning(answer).removeprefix("to "):
            wordings.setdefault(key, answer if verbatim else clean(answer))
            totals[key] += weight * (1.0 if chance is None else chance)
    return [Candidate(wordings[k], totals[k]) for k in sorted(totals, key=lambda k: -totals[k])]


def normalised(candidates: Sequence[Candidate]) -> list[Candidate]:
    """As the choosing prompt shows them (the paper's Figure 5)."""
    total = sum(each.confidence or 0 for each in candidates) or 1
    return [Candidate(each.text, (each.confidence or 0) / total) for each in candidates]


def question_weights(case: Case) -> list[float]:
    return [each.scores["weight"] for each in case.rewrites] or [1.0]
