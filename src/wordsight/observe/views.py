"""The images that still need words, one at a time, whether alone or half of a pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from wordsight.cases import Case, consult, live
from wordsight.errors import RowError
from wordsight.files.images import Picture
from wordsight.models.detectors.findings import Finder, Found
from wordsight.models.protocols import Completer, Completion, Request
from wordsight.records import Observation


@dataclass(frozen=True, eq=False)
class View:
    case: Case
    side: int  # 1 for the right image of a pair
    picture: Picture

    def note(self, kind: str, text: str, model: str, score: float | None) -> None:
        self.case.observations.append(Observation(kind, text, model, score, self.side))


def given_words(case: Case) -> dict[int, str]:
    """What the user wrote about each image."""
    item = case.item
    left = item.description if item.edited_description is None else item.edited_description
    sides = enumerate((left, item.description2))
    return {side: words for side, words in sides if words is not None}


def views(cases: Sequence[Case]) -> list[View]:
    return [
        View(case, side, picture)
        for case in live(cases)
        for side, picture in case.pictures.items()
        if side not in given_words(case)
    ]


def ask_about(
    model: Completer, seen: Sequence[View], request: Request
) -> list[tuple[View, Completion]]:
    """Put one request to a model about each image. One that fails becomes its case's error."""
    asked = [(view.case, replace(request, pictures=(view.picture,))) for view in seen]
    done = {each.pictures[0]: completion for _, each, completion in consult(model, asked)}
    return [(view, done[view.picture]) for view in seen if view.case.error is None]


def find_in(finder: Finder[Found], seen: Sequence[View]) -> list[tuple[View, Found]]:
    """An image that cannot be read becomes its case's error."""
    found = finder.find(view.picture for view in seen)
    results = []
    for view in seen:
        findings = found[view.picture]
        if isinstance(findings, RowError):
            view.case.error = str(findings)
        else:
            results.append((view, findings))
    return results
