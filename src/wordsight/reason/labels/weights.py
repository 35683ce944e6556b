"""How much each scorer of labels counts, and the ranking that follows."""

from dataclasses import replace

from wordsight.cases import Case
from wordsight.reason.ranking import COLLECTION, LLM, MATCHER, VISION, opinion_of, rank, scorers_of
from wordsight.records import Candidate, Item

LETTERS, SERVER = "vision letters", "server"
# They add up to about a half, because these small models are twice as sure as they should be.
PHOTO_WEIGHTS = {VISION: 0.25, LETTERS: 0.15, LLM: 0.15}
POST_WEIGHTS = {VISION: 0.1, LETTERS: 0.05, LLM: 0.5}
# The matcher's, where labels name what the photo is of; where they may be states; and where
# they answer a question or judge a text, neither of which it can read.
THINGS_WEIGHT, STATES_WEIGHT, ANSWERS_WEIGHT, POSTS_WEIGHT = 0.9, 0.5, 0.25, 0.05
TAG_WEIGHT = 0.7
# The best label's log-odds. Past the first it names the photo's subject, whatever the question.
CLEAR_FIT, FAIR_FIT = -2.5, -6.5
FEW_CHOICES = 5  # a question with more is taken to ask which thing this is


def best_fit(case: Case) -> float:
    return max(case.fits.values(), default=-float("inf"))


def is_multiple_choice(item: Item) -> bool:
    return bool(item.question) and len(item.choices) <= FEW_CHOICES


def names_things(case: Case) -> bool:
    """Whether the labels say what the photo is of, which the matcher tells best."""
    item, fit = case.item, best_fit(case)
    if case.collection:
        return case.collection.names_things
    is_plain = not (item.text or is_multiple_choice(item))
    return bool(item.tag) or fit > (FAIR_FIT if is_plain else CLEAR_FIT)


def default_weights(case: Case) -> dict[str, float]:
    """Where no examples have shown better. A model that was not asked leaves its share."""
    asked = scorers_of(case)
    usual = POST_WEIGHTS if case.item.text or case.has_print else PHOTO_WEIGHTS
    if LETTERS not in asked:
        usual = usual | {VISION: usual[VISION] + usual[LETTERS]}
    weights = {scorer: weight for scorer, weight in usual.items() if scorer in asked}
    if MATCHER in asked:
        weights[MATCHER] = _matcher_weight(case)
    elif LLM not in asked or len(weights) == 1:
        weights = dict.fromkeys(weights, 0.5)
    if SERVER in asked:  # a large model, which has read the others' opinion
        return dict.fromkeys(weights, 0.0) | {SERVER: 1.0}
    return weights


def weights_and_biases(case: Case) -> tuple[dict[str, float], dict[str, float]]:
    fit = case.calibration
    weights = default_weights(case) | dict(fit.weights if fit else {})
    biases = dict(fit.biases if fit else {})
    if not case.collection:
        return weights, biases
    scale = case.collection.scale
    if fit:
        scaled = {scorer: scale * weight for scorer, weight in weights.items()}
        return scaled | {COLLECTION: scale}, {label: scale * b for label, b in biases.items()}
    return weights | dict.fromkeys((MATCHER, COLLECTION), scale), biases


def ranked_labels(case: Case, total: float = 1.0) -> list[Candidate]:
    return rank(case, *weights_and_biases(case), total)


def leading_labels(case: Case) -> list[Candidate]:
    """Struck ones too. If a strike changed whom we ask, the other labels could gain by it."""
    if case.item.struck:
        case = replace(case, item=replace(case.item, struck=()))
    return ranked_labels(case)


def note_opinions(case: Case) -> None:
    """For the trace: what each scorer said, before why the others were not asked."""
    (weights, _), asked = weights_and_biases(case), scorers_of(case)
    case.opinions[:0] = [opinion_of(case, each, weights[each]) for each in weights if each in asked]


def _matcher_weight(case: Case) -> float:
    item = case.item
    if item.tag:
        return TAG_WEIGHT
    if names_things(case):
        return THINGS_WEIGHT
    return POSTS_WEIGHT if item.text else ANSWERS_WEIGHT if item.question else STATES_WEIGHT
