"""The chance that any of the labels fits a photo, which scales its confidence."""

import math
from collections.abc import Sequence

from wordsight.cases import Case, consult
from wordsight.reason.calibration.calibrator import Calibrator
from wordsight.reason.labels.matcher import has_phrases
from wordsight.reason.labels.stages import is_photo
from wordsight.reason.labels.weights import FAIR_FIT, best_fit, is_multiple_choice, leading_labels
from wordsight.reason.probabilities import softmax
from wordsight.reason.prompts import flatten, vision_request
from wordsight.reason.spelling import plain_label
from wordsight.reason.steps import Context

# The best label's log-odds at which it is an even bet that no label fits. A collection's own
# usual fit moves that, within bounds.
NO_FIT, BELOW_USUAL, LOWEST, HIGHEST = -9.0, 5.0, -10.5, -7.0
SLOPE = 1.3
FIT_PROMPT = 'Does "{}" describe this image? Answer yes or no.'
LEAN_TO_NO = 1.5  # the vision model's, in log-odds, when it is asked that


def chance_by_matcher(case: Case, examples: Calibrator | None) -> float:
    """One of a question's few choices is taken to be right, unless many rows show otherwise."""
    if not (is_photo(case) and has_phrases(case)) or case.item.tag:
        return 1.0
    if is_multiple_choice(case.item) and not (examples or case.collection):
        return 1.0
    no_fit = NO_FIT
    if case.collection:
        no_fit = min(case.collection.usual_fit - BELOW_USUAL, HIGHEST)
        # An answer such as "none" fits no photo well, so there only the other rows are a guide.
        if case.collection.names_things or not is_multiple_choice(case.item):
            no_fit = max(no_fit, LOWEST)
    by_words = 1 / (1 + math.exp(min(SLOPE * (no_fit - best_fit(case)), 50)))
    if examples:  # whose labels may be codes that mean nothing
        return max(examples.familiarity(case), by_words * (best_fit(case) > FAIR_FIT))
    return by_words


def chances_by_vision(cases: Sequence[Case], context: Context) -> dict[int, float]:
    """By case. A state, such as "messy", fits no image well in the matcher's eyes."""
    asked = []
    for case in cases:
        prompt = FIT_PROMPT.format(flatten(plain_label(leading_labels(case)[0].text)))
        asked.append((case, vision_request(case, prompt, options=("Yes", "No"))))
    return {
        id(case): softmax([done.scores[0] + LEAN_TO_NO, done.scores[1]])[0]
        for case, _, done in (consult(context.models.vision, asked) if asked else ())
    }
