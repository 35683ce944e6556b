"""Examples for an open question, in the numbers and by the measure that a method wants."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wordsight.cases import Case, Solved, live
from wordsight.errors import UsageError
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models
from wordsight.reason.examples.pool import ExamplePool
from wordsight.reason.open.propose import propose
from wordsight.reason.papers.img2prompt import synthesise
from wordsight.records import Candidate
from wordsight.settings import Settings

PROPHET_CANDIDATES = 10
# Answer-aware examples are sought among this many times as many similar ones.
SHORTLIST_FACTOR = 3


def demonstrate(
    cases: Sequence[Case], settings: Settings, models: Models, pool: ExamplePool | None
) -> None:
    """Sets `examples` for a published method. For Prophet, also every VQA model's candidates."""
    wording = settings.parts.wording
    if wording == "img2prompt":
        synthesise(cases, settings, models)
        return
    if wording == "prophet" and cases:
        if not models.vision_answers:
            raise UsageError(
                f"prophet needs a model that answers; {models.vision.name} only captions"
            )
        _list_candidates(cases, models)
    count = (settings.parts.shots if settings.shots is None else settings.shots) * settings.prompts
    if not (pool and count and (cases := live(cases))):
        return
    aware = wording == "prophet" and settings.select == "similar"
    nearest = pool.nearest(cases, count * SHORTLIST_FACTOR if aware else count)
    for case, examples in zip(cases, nearest, strict=True):
        case.examples = _answer_aware(case, examples, models)[:count] if aware else examples
    if wording == "prophet":
        _list_examples_candidates(cases, models)


def _list_candidates(cases: Sequence[Case], models: Models) -> None:
    propose(cases, models, PROPHET_CANDIDATES)
    for case in cases:
        case.candidates = [Candidate(p.text, math.exp(p.scores["vision"])) for p in case.proposals]


def _list_examples_candidates(cases: Sequence[Case], models: Models) -> None:
    """On copies, since the pool's own cases outlive this batch."""
    shown = {id(example.case): example.case for case in cases for example in case.examples}
    copies = {key: replace(each, calls=[], cuts=[]) for key, each in shown.items()}
    _list_candidates(list(copies.values()), models)
    for case in cases:
        case.examples = [replace(each, case=copies[id(each.case)]) for each in case.examples]


def _answer_aware(case: Case, examples: list[Solved], models: Models) -> list[Solved]:
    """Nearest first by question and answer, the candidates standing in for the case's answer."""
    if not (examples and case.candidates):
        return examples
    guesses = [f"{case.item.question} {each.text}" for each in case.candidates]
    solved = [f"{each.record.question} {each.record.answer}" for each in examples]
    vectors = embed_cached(models.embedder, guesses + solved)
    query = np.array([each.confidence for each in case.candidates]) @ vectors[: len(guesses)]
    cosines = vectors[len(guesses) :] @ query / np.linalg.norm(query)
    return [
        replace(examples[n], record=replace(examples[n].record, similarity=float(cosines[n])))
        for n in np.argsort(-cosines, kind="stable")
    ]
