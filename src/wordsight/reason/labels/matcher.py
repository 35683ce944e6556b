"""The matcher as a scorer: how well each label's words fit the image."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from wordsight.cases import Case, live
from wordsight.models.cached import embed_cached
from wordsight.models.local.decoding import Floats
from wordsight.models.protocols import Matcher
from wordsight.reason.likeness import match_images
from wordsight.reason.ranking import MATCHER
from wordsight.reason.spelling import is_verdict, plain_label
from wordsight.reason.steps import Context
from wordsight.records import Item, Observation

# A label is the mean of these. The bare words are the best of the three, and the least reliable.
PHRASINGS = ("{}", "a photo of a {}.", "this is a photo of {}.")
PHRASES_NOTED = 3
# One of several labels applies if its log-odds reach this, and come this near to the best one's.
LEAST_TAG_FIT = -9.0
TAG_REACH = 3.0


def has_phrases(case: Case) -> bool:
    """Yes and no describe no image, and a phrase describes only one."""
    return len(case.pictures) == 1 and bool(case.item.tag or not is_verdict(case.item.choices))


def matcher_scores(cases: Sequence[Case], context: Context) -> None:
    cases = list(filter(has_phrases, cases))
    match_images(cases, context.models)
    groups: dict[tuple[object, ...], list[Case]] = defaultdict(list)
    for case in live(cases):
        groups[_phrases(case.item), case.item.definitions].append(case)
    if not groups:
        return
    matcher = context.models.matcher
    # In one call, since the text tower is loaded for each.
    wanted = [_wordings(group[0].item) for group in groups.values()]
    texts = list(dict.fromkeys(text for labels in wanted for each in labels for text in each))
    vectors = dict(zip(texts, embed_cached(matcher, texts), strict=True))
    for group, labels in zip(groups.values(), wanted, strict=True):
        means = np.array([sum(vectors[text] for text in each) for each in labels])
        _score(group, means / np.linalg.norm(means, axis=1, keepdims=True), matcher)


def note_phrases(case: Case, model: str) -> None:
    """The reason in words. It is added last, so that no LLM takes it for a description."""
    best = sorted(case.fits, key=lambda phrase: -case.fits[phrase])[:PHRASES_NOTED]
    chances = [1 / (1 + math.exp(LEAST_TAG_FIT - case.fits[phrase])) for phrase in best]
    case.observations += [
        Observation("match", plain_label(phrase), model, chance)
        for phrase, chance in zip(best, chances, strict=True)
    ]


def _score(cases: Sequence[Case], labels: Floats, matcher: Matcher) -> None:
    phrases = _phrases(cases[0].item)
    images = np.array([case.vector for case in cases])
    for case, row in zip(cases, matcher.logits(images @ labels.T), strict=True):
        if tag := case.item.tag:
            own = float(row[phrases.index(tag)])
            odds = own - max(LEAST_TAG_FIT, float(row.max()) - TAG_REACH)
            case.fits, scores = {tag: own}, {"yes": odds, "no": 0.0}
        else:
            case.fits = scores = dict(zip(phrases, row.tolist(), strict=True))
        total = float(np.logaddexp.reduce([*scores.values()]))
        for proposal in case.proposals:
            proposal.scores[MATCHER] = scores[proposal.text] - total


def _phrases(item: Item) -> tuple[str, ...]:
    return item.tags or tuple(dict.fromkeys(item.choices))


def _wordings(item: Item) -> list[list[str]]:
    meanings = dict(item.definitions)
    return [
        [form.format(plain_label(label)) for form in PHRASINGS]
        + ([f"{plain_label(label)}: {meanings[label]}"] if label in meanings else [])
        for label in _phrases(item)
    ]
