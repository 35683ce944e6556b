"""The matcher as a scorer of the candidates for an open question."""

from collections.abc import Sequence

from wordsight.cases import Case, live
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models
from wordsight.reason.calibration.logistic import log_softmax
from wordsight.reason.likeness import match_images
from wordsight.reason.ranking import MATCHER

PHRASING = "a photo of {}."


def score_by_matcher(cases: Sequence[Case], models: Models) -> None:
    match_images(cases, models)
    if answers := sorted({each.text for case in live(cases) for each in case.proposals}):
        embedded = embed_cached(models.matcher, list(map(PHRASING.format, answers)))
        row = {answer: n for n, answer in enumerate(answers)}
        for case in live(cases):
            assert case.vector is not None
            cosines = embedded[[row[each.text] for each in case.proposals]] @ case.vector
            logprobs = log_softmax(models.matcher.logits(cosines)[None].astype(float))[0]
            for proposal, logprob in zip(case.proposals, logprobs.tolist(), strict=True):
                proposal.scores[MATCHER] = logprob
