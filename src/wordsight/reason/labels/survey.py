"""Before a run: look at a sample of its photos, and fit each closed question to them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from wordsight.cases import Case, unsettled
from wordsight.collection_fit import CollectionFit
from wordsight.reason.calibration.collection import (
    fit_collection,
    mixedness,
    mixedness_by_second_opinion,
)
from wordsight.reason.calibration.kernel_ridge import Matrix
from wordsight.reason.calibration.logistic import log_softmax
from wordsight.reason.labels.cascade import ask_matcher
from wordsight.reason.labels.stages import BY_VISION, is_photo
from wordsight.reason.labels.weights import (
    CLEAR_FIT,
    FAIR_FIT,
    LETTERS,
    best_fit,
    is_multiple_choice,
    weights_and_biases,
)
from wordsight.reason.ranking import MATCHER, VISION, scorers_of, weighted_scores
from wordsight.reason.steps import Context, task_key

FEWEST_ROWS = 20
# The vision model is asked about so many rows where the collection may be less mixed than this,
# and the matcher is either unsure of the labels or finds that none fits well.
SECOND_OPINIONS = 32
PLAINLY_MIXED = 0.7
UNSURE = 0.65
SECOND_OPINION_WEIGHTS = {VISION: 0.5, LETTERS: 0.5}


def survey(cases: Sequence[Case], context: Context) -> None:
    """Fills `context.collections`, for the questions that it lacks."""
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in filter(is_photo, cases):
        groups[task_key(case.item)].append(case)
    for key, group in groups.items():
        if key in context.collections or len(group) < FEWEST_ROWS:
            continue
        if group[0].item.tag:  # most photos lack most tags, which leaves nothing to even out
            context.collections[key] = None
            continue
        ask_matcher(group, context)
        scored = [case for case in unsettled(group) if scorers_of(case)]
        if len(scored) >= FEWEST_ROWS:
            context.collections[key] = _fitted(scored, context)


def _fitted(cases: Sequence[Case], context: Context) -> CollectionFit:
    labels, is_taught = tuple(each.text for each in cases[0].proposals), cases[0].calibration
    weighings = [weights_and_biases(c) if is_taught else ({MATCHER: 1.0}, {}) for c in cases]
    scores = np.array(
        [weighted_scores(c.proposals, *w) for c, w in zip(cases, weighings, strict=True)]
    )
    vectors = np.array([case.vector for case in cases], np.float64)
    usual_fit = max(float(np.median(list(map(best_fit, cases)))), -100.0)
    mixed = by_matcher = mixedness(scores)
    is_in_doubt = usual_fit < CLEAR_FIT or np.exp(log_softmax(scores).max(axis=1)).mean() < UNSURE
    if mixed < PLAINLY_MIXED and is_in_doubt and not is_taught and context.settings.effort != "low":
        mixed = _mixedness_by_vision(cases, scores, context)
    # Labels that needed the vision model to be evened out are more likely states than things.
    is_question = is_multiple_choice(cases[0].item) or mixed - by_matcher > 0.5
    names_things = usual_fit > (CLEAR_FIT if is_question else FAIR_FIT)
    fit = fit_collection(vectors, scores, mixed, remove_lean=not is_taught)
    return CollectionFit(labels, len(cases), *fit, usual_fit, names_things)


def _mixedness_by_vision(cases: Sequence[Case], scores: Matrix, context: Context) -> float:
    labels = [each.text for each in cases[0].proposals]
    proposals = [case.proposals for case in cases[:SECOND_OPINIONS]]  # before any shortlist
    BY_VISION.ask(cases[:SECOND_OPINIONS], context)
    asked = [n for n in range(len(proposals)) if VISION in scorers_of(cases[n])]
    opinions = [weighted_scores(proposals[n], SECOND_OPINION_WEIGHTS, {}) for n in asked]
    return mixedness_by_second_opinion(scores, asked, np.reshape(opinions, (-1, len(labels))))
