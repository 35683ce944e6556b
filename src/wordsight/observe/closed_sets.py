"""One label from a list for each image: by a classifier, by CLIP, or by the vision model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wordsight.errors import UsageError
from wordsight.models.detectors.findings import Finder
from wordsight.models.loading import Models
from wordsight.models.protocols import Request
from wordsight.observe.views import View, ask_about, find_in

# When the list holds less of the vision model's belief than this, the image is none of them.
_LEAST_BELIEF = 0.25


@dataclass(frozen=True)
class ClosedSet:
    subject: str  # the setting SUBJECT_tagger names its checkpoint
    sentences: Mapping[str, str]  # by label; what CLIP matches
    question: str  # what the vision model is asked
    threshold: float
    rivals: tuple[str, ...] = ()  # further answers for the vision model, which give no tag

    def tagger(self, models: Models) -> Finder | None:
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
        tags = by_vision_model(labels, seen, models)
    return {view: tag for view, tag in tags.items() if tag.score >= labels.threshold}


def by_vision_model(labels: ClosedSet, seen: Sequence[View], models: Models) -> dict[View, Tag]:
    if not models.vision_answers:
        raise UsageError(
            f"{models.vision.name} only writes captions, so it cannot tag: give a classifier or "
            f"CLIP model to --{labels.subject}-tagger, or start --vision with a model that answers"
        )
    answers = sorted({*labels.sentences, *labels.rivals})
    options = tuple(answer.capitalize() for answer in answers)
    request = Request(f"{labels.question} Give a very brief answer.", options=options)
    tags = {}
    for view, completion in ask_about(models.vision, seen, request):
        beliefs = [math.exp(score) for score in completion.scores]
        belief, best = max(zip(beliefs, answers, strict=True))
        if best in labels.sentences:
            tags[view] = Tag(best, models.vision.name, belief / max(sum(beliefs), _LEAST_BELIEF))
    return tags


def tag_text(label: str) -> str:
    """From Places365's "/f/forest_path/broadleaf" to "forest path, broadleaf"."""
    parts = label.split("/")[2:] if label.startswith("/") else label.split("/")
    return ", ".join(" ".join(part.replace("_", " ").split()) for part in parts if part)
