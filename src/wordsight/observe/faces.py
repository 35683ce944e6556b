"""How many faces there are, and their expressions. Never who they are."""

from collections.abc import Sequence
from statistics import fmean

from wordsight.cases import Case
from wordsight.errors import RowError
from wordsight.files.cache import cache_key
from wordsight.files.images import Picture, decode
from wordsight.models.detectors.findings import Finding
from wordsight.models.loading import Models
from wordsight.observe.closed_sets import ClosedSet, Tag, tag_each
from wordsight.observe.tags import counted
from wordsight.observe.views import View, find_in, views
from wordsight.settings import Settings

FACE_THRESHOLD = 0.9  # the paper's, for a detector that gives probabilities
HOG_THRESHOLD = 0.55  # dlib's margin of 0.2, through the logistic function
MOST_EXPRESSIONS = 8  # each face costs as much as a new image
_FEELINGS = ("happy", "sad", "angry", "surprised", "afraid", "disgusted", "neutral")
EXPRESSIONS = ClosedSet(
    "expression",
    {feeling: f"A face that looks {feeling}" for feeling in _FEELINGS},
    threshold=0.5,
    question="What is this person's facial expression: "
    f"{', '.join(_FEELINGS[:-1])} or {_FEELINGS[-1]}?",
)
_MARGIN = 0.3  # around a face, as a share of its size
_IMAGE_SIDE = 1200
_CROP_SIDE = 512


def faces(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    detector = models.finders.faces
    threshold = FACE_THRESHOLD if settings.face_detector else HOG_THRESHOLD
    found = {
        view: sure
        for view, findings in find_in(detector, views(cases))
        if (sure := [face for face in findings if face.score >= threshold])
    }
    crops = {view: _crops(view, each) for view, each in found.items()}
    expressions = tag_each(EXPRESSIONS, [c for each in crops.values() for c in each], models)
    for view, each in found.items():
        surest: dict[str, Tag] = {}
        shown = [expressions[crop] for crop in crops[view] if crop in expressions]
        for tag in sorted(shown, key=lambda tag: -tag.score):
            surest.setdefault(tag.text, tag)
        opening = counted(len(each), "face") + (", with facial expression:" if surest else ".")
        view.note("faces", opening, detector.name, fmean(face.score for face in each))
        for n, tag in enumerate(surest.values(), 1):
            view.note("faces", tag.text + ("," if n < len(surest) else "."), tag.model, tag.score)


def _crops(view: View, found: Sequence[Finding]) -> list[View]:
    """The largest faces, each as an image of its own."""
    if len(found) > MOST_EXPRESSIONS:
        view.case.cuts.append(f"expressions come from the {MOST_EXPRESSIONS} largest faces")
    try:
        image = decode(view.picture.source, _IMAGE_SIDE)
    except RowError as error:
        view.case.error = str(error)
        return []
    crops = []
    for face in sorted(found, key=lambda face: face.box[0] - face.box[2])[:MOST_EXPRESSIONS]:
        left, right = _widened(face.box[0], face.box[2], image.width)
        top, bottom = _widened(face.box[1], face.box[3], image.height)
        box = (left, top, right, bottom)
        crop = image.crop(box)
        crop.thumbnail((_CROP_SIDE, _CROP_SIDE))
        content = cache_key(view.picture.sha256, image.size, box)
        crops.append(View(view.case, view.side, Picture(content, crop)))
    return crops


def _widened(start: float, end: float, pixels: int) -> tuple[int, int]:
    margin = _MARGIN * (end - start)
    first = min(max(int((start - margin) * pixels), 0), pixels - 1)
    return first, max(min(round((end + margin) * pixels), pixels), first + 1)
