"""Put each image into words, unless the user already has."""

from collections.abc import Callable, Sequence

from wordsight.cases import Case, live
from wordsight.models.loading import Models
from wordsight.observe.captions import caption
from wordsight.observe.faces import faces
from wordsight.observe.ocr import ocr
from wordsight.observe.tags import tags
from wordsight.observe.views import given_words, views
from wordsight.records import Observation
from wordsight.settings import Settings

# Each adds observations to a batch of cases. Guided captions need a question, and come later.
OBSERVERS: dict[str, Callable[[Sequence[Case], Settings, Models], None]] = {
    "caption": caption,
    "tags": tags,
    "faces": faces,
    "ocr": ocr,
}


def observe(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    for case in cases:
        note_given_words(case)
    for name in settings.observers:
        if name in OBSERVERS and views(cases):  # otherwise no model is even looked for
            OBSERVERS[name](live(cases), settings, models)
    if "guided" not in settings.observers:
        _note_silence(cases, settings)


def note_given_words(case: Case) -> None:
    for side, words in given_words(case).items():
        if (given := Observation("description", words, image=side)) not in case.observations:
            case.observations.append(given)


def _note_silence(cases: Sequence[Case], settings: Settings) -> None:
    """Every image gets some words, or the right one of a pair could pass for the left."""
    nothing = f"No {' or '.join(settings.observers).replace('ocr', 'text')} found."
    for view in views(cases):
        if all(observation.image != view.side for observation in view.case.observations):
            view.note(settings.observers[0], nothing, "wordsight", None)
