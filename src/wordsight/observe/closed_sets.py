"""One label from a list for each image: by a classifier, the matcher or the vision model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from wordsight.errors import RowError, UsageError
from wordsight.models.cached import embed_cached
from wordsight.models.detectors.findings import Spotter
from wordsight.models.loading import Models
from wordsight.models.protocols import Request
from wordsight.models.vectors import image_vectors
from wordsight.observe.views import View, ask_about, find_in

# When the list holds less of the vision model's belief than this, the image is none of them.
_LEAST_BELIEF = 0.25
_NO_FIT = -9.0  # the matcher's log-odds for "none of them"


@dataclass(frozen=True)
class ClosedSet:
    subject: str  # the setting SUBJECT_tagger names its checkpoint
    sentences: Mapping[str, str]  # by label; what the matcher or CLIP matches
    threshold: float
    rivals: tuple[str, ...] = ()  # further sentences for the matcher, which give no tag
    question: str = ""  # for the vision model, where it sees more than the matcher

    def tagger(self, models: Models) -> Spotter | None:
        return models.finders.tagger(self.subject, self.sentences)


@dataclass(frozen=True)
class Tag:
    text: str
    model: str
    score: float


def tag_each(labels: ClosedSet, seen: Sequence[View], models: Models) -> dict[View, Tag]:
    """The likeliest label of each image, where it reaches the threshold."""
    if tagger := labels.tagger(models):
        tags = {
            view: Tag(tag_text(best.label), tagger.name, best.score)
            for view, (best,) in find_in(tagger, seen)
        }
    else:
        tags = (_by_vision_model if labels.question else _by_matcher)(labels, seen, models)
    return {view: tag for view, tag in tags.items() if tag.score >= labels.threshold}


def _by_matcher(labels: ClosedSet, seen: Sequence[View], models: Models) -> dict[View, Tag]:
    matcher, names = models.matcher, list(labels.sentences)
    texts = embed_cached(matcher, [*labels.sentences.values(), *labels.rivals])
    vectors, tags = image_vectors(matcher, (view.picture for view in seen)), {}
    for view in seen:
        if isinstance(vector := vectors[view.picture], RowError):
            view.case.error = str(vector)
            continue
        odds = matcher.logits(texts @ vector)
        total = np.logaddexp.reduce([*odds, _NO_FIT] if labels.rivals else odds)
        if (best := odds.argmax()) < len(names):
            tags[view] = Tag(names[best], matcher.name, math.exp(odds[best] - total))
    return tags


def _by_vision_model(labels: ClosedSet, seen: Sequence[View], models: Models) -> dict[View, Tag]:
    if not models.vision_answers:
        raise UsageError(
            f"{models.vision.name} only writes captions, so it cannot tag: give a classifier or "
            f"CLIP model to --{labels.subject}-tagger, or start --vision with a model that answers"
        )
    answers = sorted(labels.sentences)
    options = tuple(answer.capitalize() for answer in answers)
    request = Request(f"{labels.question} Give a very brief answer.", options=options)
    tags = {}
    for view, completion in ask_about(models.vision, seen, request):
        said = zip(options, completion.scores, strict=False)  # a server may only name one
        logprobs = dict(said) or {reply.text: reply.logprob or 0 for reply in completion.replies}
        beliefs = {answer.lower(): math.exp(logprob) for answer, logprob in logprobs.items()}
        if (best := max(beliefs, key=beliefs.__getitem__, default="")) in answers:
            share = beliefs[best] / max(sum(beliefs.values()), _LEAST_BELIEF)
            tags[view] = Tag(best, models.vision.name, share)
    return tags


def tag_text(label: str) -> str:
    """From Places365's "/f/forest_path/broadleaf" to "forest path, broadleaf"."""
    parts = label.split("/")[2:] if label.startswith("/") else label.split("/")
    return ", ".join(" ".join(part.replace("_", " ").split()) for part in parts if part)
