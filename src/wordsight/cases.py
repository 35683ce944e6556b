"""An item on its way through the pipeline, gathering its evidence."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordsight.collection_fit import CollectionFit
from wordsight.errors import RowError
from wordsight.files.images import Picture, identify, sightings
from wordsight.files.templates import Template
from wordsight.models.cached import complete_cached
from wordsight.models.protocols import Completer, Completion, Request
from wordsight.records import (
    Calibration,
    Call,
    Candidate,
    ImageSource,
    Item,
    Observation,
    Opinion,
    Quote,
    Reply,
    Rewrite,
    UsedExample,
)
from wordsight.settings import MAX_CHOICES, MAX_TEXT_CHARACTERS


@dataclass
class Proposal:
    """A possible answer, with the log-probability that each scorer has given it."""

    text: str
    scores: dict[str, float] = field(default_factory=dict)


@dataclass(eq=False)
class Case:
    item: Item
    pictures: dict[int, Picture] = field(default_factory=dict)  # 0 is the left or only image
    observations: list[Observation] = field(default_factory=list)
    examples: list["Solved"] = field(default_factory=list)  # best first
    rewrites: list[Rewrite] = field(default_factory=list)  # the original question first
    proposals: list[Proposal] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)  # best first
    calls: list[Call] = field(default_factory=list)
    cuts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # reasons not to trust the answer
    error: str | None = None
    template: Template | None = None  # in place of our own prompt for the LLM
    calibration: Calibration | None = None
    collection: CollectionFit | None = None
    vector: NDArray[np.float32] | None = None  # the matcher's
    fits: dict[str, float] = field(default_factory=dict)  # by label, the matcher's log-odds
    neighbours: list[UsedExample] = field(default_factory=list)  # the examples most like it
    is_example: bool = False
    opinions: list[Opinion] = field(default_factory=list)
    roles: set[str] = field(default_factory=set)  # of the models that it used without a call
    span: Quote | None = None

    @property
    def has_print(self) -> bool:
        """Whether text was read in an image."""
        return any(each.kind == "ocr" and each.score for each in self.observations)

    def words(self) -> list[str]:
        """What was observed, one text for each image."""
        images = sorted({observation.image for observation in self.observations})
        return [" ".join(o.text for o in self.observations if o.image == n) for n in images]

    def summaries(self) -> list[str]:
        """Like `words`, as sentences with no last stop. Guided captions are a last resort."""
        seen = [o for o in self.observations if o.kind != "guided"] or self.observations[:1]
        sentences: dict[int, list[str]] = {}
        for (image, _), run in groupby(seen, lambda o: (o.image, o.kind)):
            sentences.setdefault(image, []).append(" ".join(o.text for o in run).rstrip(". "))
        return [". ".join(sentences[image]) for image in sorted(sentences)]


@dataclass(frozen=True)
class Solved:
    case: Case
    record: UsedExample


Asked: TypeAlias = tuple[Case, Request]


def live(cases: Iterable[Case]) -> list[Case]:
    return [case for case in cases if case.error is None]


def unsettled(cases: Iterable[Case]) -> list[Case]:
    return [case for case in cases if case.error is None and not case.candidates]


def images_to_see(item: Item) -> dict[int, ImageSource]:
    """Those with no ready-made words, by side."""
    sides = enumerate([(item.image, item.description), (item.image2, item.description2)])
    return {n: image for n, (image, words) in sides if image is not None and words is None}


def open_cases(items: Sequence[Item], look: bool) -> list[Case]:
    """Check the items and, if anything will `look`, identify their images, each once."""
    known: dict[object, Picture] = {}

    def picture(source: ImageSource) -> Picture:
        key = source if isinstance(source, Hashable) else id(source)
        if key not in known:
            known[key] = identify(source)
        return known[key]

    cases = [
        Case(item, warnings=list(item.warnings), error=item.problem or _past_limits(item))
        for item in items
    ]
    for case in live(cases) if look else []:
        try:
            for side, image in images_to_see(case.item).items():
                case.pictures[side] = seen = picture(image)
                case.warnings += seen.warnings
        except RowError as error:
            case.error = str(error)
    return cases


def note_sightings(cases: Sequence[Case]) -> None:
    """Warn of blank images, and say which frame was seen. Done last, it costs no decoding."""
    found = sightings(picture for case in live(cases) for picture in case.pictures.values())
    for case in live(cases):
        for picture in filter(found.__contains__, case.pictures.values()):
            if found[picture].is_blank:
                case.warnings.append("The image is blank.")
            if picture.frames > 1:
                number = found[picture].frame + 1
                case.cuts.append(f"only frame {number} of {picture.frames} was seen")


def _past_limits(item: Item) -> str | None:
    if len(item.choices) > MAX_CHOICES:
        return f"there are {len(item.choices):,} choices; the limit is {MAX_CHOICES:,}"
    for name in ("question", "text", "description", "description2", "edited_description"):
        if len(getattr(item, name) or "") > MAX_TEXT_CHARACTERS:
            return f"the {name} is longer than the limit of {MAX_TEXT_CHARACTERS:,} characters"
    return None


def requests_for(
    cases: Iterable[Case], requests: Callable[[Case], Iterable[Request]]
) -> list[Asked]:
    """Of the live cases. One whose requests cannot be written becomes an error."""
    asked = []
    for case in live(cases):
        try:
            asked += [(case, request) for request in requests(case)]
        except RowError as error:
            case.error = str(error)
    return asked


def consult_each(
    model: Completer, cases: Iterable[Case], requests: Callable[[Case], Iterable[Request]]
) -> list[tuple[Case, Request, Completion]]:
    return consult(model, requests_for(cases, requests))


def consult(model: Completer, asked: Sequence[Asked]) -> list[tuple[Case, Request, Completion]]:
    """Put the requests to a model as one batch, and note each call in its case's trace.

    A request that fails becomes its case's error, and is left out of what is returned.
    """
    answered = []
    completions = complete_cached(model, [request for _, request in asked])
    for (case, request), completion in zip(asked, completions, strict=True):
        if completion.error:
            case.error = completion.error
            continue
        start = request.reply_start
        replies = tuple(replace(r, text=f"{start} {r.text}".strip()) for r in completion.replies)
        scored = tuple(map(Reply, request.options, completion.scores))
        case.calls.append(Call(model.name, request.prompt, replies, scored))
        answered.append((case, request, replace(completion, replies=replies)))
    return answered
