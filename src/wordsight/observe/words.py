"""Put each image into words, unless the user already has."""

from collections.abc import Callable, Sequence

from wordsight.cases import Case, live
from wordsight.models.loading import Models
from wordsight.observe.captions import caption
from wordsight.observe.views import given_words, views
from wordsight.records import Observation
from wordsight.settings import Settings
from wordsight.settings.observers import Observer

# Each adds observations to a batch of cases.
OBSERVERS: dict[Observer, Callable[[Sequence[Case], Settings, Models], None]] = {
    "caption": caption,
}


def observe(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    for case in cases:
        for side, words in given_words(case).items():
            case.observations.append(Observation("description", words, image=side))
    for name in settings.observers:
        if name in OBSERVERS and views(cases):  # otherwise no model is even looked for
            OBSERVERS[name](live(cases), settings, models)
