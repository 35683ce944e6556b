"""How much each scorer of labels counts, where no examples have shown better."""

from wordsight.cases import Case
from wordsight.reason.ranking import LLM, VISION

LETTERS, SERVER, VOTES = "vision letters", "server", "votes"
# They add up to about a half, because these small models are twice as sure as they should be.
PHOTO_WEIGHTS = {VISION: 0.25, LETTERS: 0.15, LLM: 0.15}
POST_WEIGHTS = {VISION: 0.1, LETTERS: 0.05, LLM: 0.5}


def default_weights(case: Case) -> dict[str, float]:
    """A scorer that was not asked leaves its share to the others."""
    asked = case.proposals[0].scores
    usual = POST_WEIGHTS if case.item.text else PHOTO_WEIGHTS
    if LETTERS not in asked:
        usual = usual | {VISION: usual[VISION] + usual[LETTERS]}
    weights = {scorer: weight for scorer, weight in usual.items() if scorer in asked}
    if SERVER in asked:  # a large model, which has read the others' opinion
        return dict.fromkeys(weights, 0.0) | {SERVER: 1.0}
    return dict.fromkeys(weights, 0.5) if LLM not in asked or len(weights) == 1 else weights
