"""Visual tags, with the thresholds of Images in Language Space (Hakimov and Schlangen, 2023)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from wordsight.cases import Case
from wordsight.models.detectors.findings import Finding
from wordsight.models.loading import Models
from wordsight.observe.closed_sets import ClosedSet, Tag, tag_each, tag_text
from wordsight.observe.scenes import INDOOR, OUTDOOR
from wordsight.observe.views import View, find_in, views
from wordsight.settings import Settings

OBJECT_THRESHOLD = 0.9
TYPES = ClosedSet(
    "type",
    {
        "photo": "This is an image",
        "sketch": "This is a sketch",
        "cartoon": "This is a cartoon",
        "painting": "This is a painting",
    },
    threshold=0.8,
)
_PLACE = "A photo of a place: {}"
SCENES = [
    ClosedSet(
        subject,
        {place: _PLACE.format(place) for place in places},
        threshold=0.8,
        rivals=tuple(map(_PLACE.format, rivals)),
    )
    for subject, places, rivals in (("indoor", INDOOR, OUTDOOR), ("outdoor", OUTDOOR, INDOOR))
]
_PLURALS = {"person": "people", "knife": "knives", "mouse": "mice"}
_SAME_IN_PLURAL = ("broccoli", "scissors", "sheep", "skis")


def tags(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    seen = views(cases)
    detector = models.finders.objects
    types = tag_each(TYPES, seen, models)
    scenes = _scenes(seen, models)
    for view, findings in find_in(detector, seen):
        things = [*_counted(findings, detector.name), *scenes[view].values()]
        for piece in _sentence(types.get(view), things):
            view.note("tags", piece.text, piece.model, piece.score)


def _scenes(seen: Sequence[View], models: Models) -> dict[View, dict[str, Tag]]:
    scenes: dict[View, dict[str, Tag]] = defaultdict(dict)
    for labels in SCENES:
        for view, tag in tag_each(labels, seen, models).items():
            scenes[view].setdefault(tag.text, tag)
    return scenes


def _counted(findings: Sequence[Finding], model: str) -> list[Tag]:
    """People first, then the surest. A count's score is the mean of its members'."""
    scores = defaultdict(list)
    for finding in sorted(findings, key=lambda f: (f.label != "person", -f.score, f.label)):
        if finding.score >= OBJECT_THRESHOLD:
            scores[tag_text(finding.label)].append(finding.score)
    return [Tag(counted(len(each), name), model, fmean(each)) for name, each in scores.items()]


def counted(count: int, noun: str) -> str:
    if count == 1 or noun in _SAME_IN_PLURAL:
        return f"{count} {noun}"
    ending = "es" if noun.endswith(("s", "x", "ch", "sh")) else "s"
    return f"{count} {_PLURALS.get(noun, noun + ending)}"


def _sentence(kind: Tag | None, things: Sequence[Tag]) -> list[Tag]:
    """Pieces that read, when joined, "This is an image with 2 people, 1 dog, park."."""
    pieces = [replace(thing, text=f"{thing.text},") for thing in things]
    if kind:
        article = "an" if kind.text.startswith(tuple("aeiou")) else "a"
        opening = TYPES.sentences.get(kind.text, f"This is {article} {kind.text}")
        pieces.insert(0, replace(kind, text=f"{opening} with" if things else opening))
    elif pieces:
        pieces[0] = replace(pieces[0], text=f"It shows {pieces[0].text}")
    if pieces:
        pieces[-1] = replace(pieces[-1], text=f"{pieces[-1].text.removesuffix(',')}.")
    return pieces
