"""Prophet's answer heuristics: candidates, and answer-aware examples (Shao et al., 2023)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wordsight.cases import Case, Solved, live
from wordsight.errors import UsageError
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models
from wordsight.reason.open.propose import propose
from wordsight.reason.papers.prompts import vqa_candidates
from wordsight.reason.steps import Context

CANDIDATES = 10
# Answer-aware examples are sought among this many times as many similar ones.
SHORTLIST_FACTOR = 3


def pick_by_answer(cases: Sequence[Case], context: Context) -> None:
    """The vision model's candidates come first, for each case and for each example it is shown."""
    settings, models, pool = context.settings, context.models, context.pool
    if not models.vision_answers:
        raise UsageError(f"prophet needs a model that answers; {models.vision.name} only captions")
    _propose_openly(cases, models)
    if not (pool and (count := settings.examples_shown) and (cases := live(cases))):
        return
    aware = settings.select == "similar"
    nearest = pool.nearest(cases, count * SHORTLIST_FACTOR if aware else count)
    for case, examples in zip(cases, nearest, strict=True):
        case.examples = _answer_aware(case, examples, models)[:count] if aware else examples
    # On copies, since the pool's own cases outlive this batch.
    shown = {id(example.case): example.case for case in cases for example in case.examples}
    copies = {key: replace(each, calls=[], cuts=[]) for key, each in shown.items()}
    _propose_openly(list(copies.values()), models)
    for case in cases:
        case.examples = [replace(each, case=copies[id(each.case)]) for each in case.examples]


def _propose_openly(cases: Sequence[Case], models: Models) -> None:
    """A VQA model is never shown the choices."""
    copies = [replace(case, item=replace(case.item, choices=())) for case in cases]
    propose(copies, models, CANDIDATES)
    for case, copy in zip(cases, copies, strict=True):
        case.proposals, case.error = copy.proposals, copy.error


def _answer_aware(case: Case, examples: list[Solved], models: Models) -> list[Solved]:
    """Nearest first by question and answer, the candidates standing in for the case's answer."""
    if not (examples and (candidates := vqa_candidates(case))):
        return examples
    guesses = [f"{case.item.question} {each.text}" for each in candidates]
    solved = [f"{each.record.question} {each.record.answer}" for each in examples]
    vectors = embed_cached(models.embedder, guesses + solved)
    query = np.array([each.confidence for each in candidates]) @ vectors[: len(guesses)]
    cosines = vectors[len(guesses) :] @ query / np.linalg.norm(query)
    return [
        replace(examples[n], record=replace(examples[n].record, similarity=float(cosines[n])))
        for n in np.argsort(-cosines, kind="stable")
    ]
