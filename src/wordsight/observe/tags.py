"""Visual tags, with the thresholds of Images in Language Space (Hakimov and Schlangen, 2023)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from wordsight.cases import Case
from wordsight.models.detectors.findings import Finding
from wordsight.models.loading import Models
from wordsight.observe.closed_sets import ClosedSet, Tag, by_vision_model, tag_each, tag_text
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
    "Is this a photo, a sketch, a cartoon or a painting?",
    threshold=0.8,
)
SCENES = [
    ClosedSet(
        subject,
        {place: f"A photo of a place: {place}" for place in places},
        "What kind of place is this?",
        threshold=0.8,
        rivals=rivals,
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
    """The vision model may only name a place on the side of the door that it says it is on."""
    sides = {}
    if own := [labels for labels in SCENES if not labels.tagger(models)]:
        answers = dict.fromkeys(("indoors", "outdoors"), "")
        door = ClosedSet(own[0].subject, answers, "Is this indoors or outdoors?", threshold=0)
        sides = {view: tag.text for view, tag in by_vision_model(door, seen, models).items()}
    scenes: dict[View, dict[str, Tag]] = defaultdict(dict)
    for labels in SCENES:
        fitting = [v for v in seen if labels not in own or sides.get(v) == f"{labels.subject}s"]
        for view, tag in tag_each(labels, fitting, models).items():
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
