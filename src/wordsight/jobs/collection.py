"""Learn from a sample of all the rows before the first is answered, and keep that with the run."""

import heapq
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from wordsight import pipeline
from wordsight.activity import working
from wordsight.collection_fit import CollectionFit
from wordsight.files.downloads import fetched
from wordsight.jobs.engine import Answering
from wordsight.records import Item, Result, Variable
from wordsight.runs.resume import Answerer, ResumableRun
from wordsight.runs.variables import asking
from wordsight.runs.windows import WINDOW_IMAGES

MOST_ROWS = 1000
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Learner:
    work: Answering
    variables: Sequence[Variable] = ()  # with none, each row has its own question

    def surveys(self, item: Item) -> bool:
        return any(pipeline.surveys(each, self.work.context) for each in self._asked(item))

    def preview(self, items: Sequence[Item]) -> None:
        pipeline.preview([each for item in items for each in self._asked(item)], self.work.context)

    def survey(self, sample: Sequence[Item]) -> None:
        for variable in self.variables:
            pipeline.survey([asking(variable, item) for item in sample], self.work.context)
        if not self.variables:
            pipeline.survey(sample, self.work.context)

    def _asked(self, item: Item) -> list[Item]:
        return [asking(variable, item) for variable in self.variables] or [item]


def after_survey(
    answer: Answerer,
    learners: Sequence[Learner],
    all_rows: Callable[[], Iterable[Item]],
    run: ResumableRun | None,
    items: Iterable[Item],
) -> Iterator[Result]:
    """A run with nothing left to do looks at nothing."""
    items = iter(items)
    if first := next(items, None):
        if any(each.surveys(first) for each in learners):
            _restore(learners, run.kept("collections") if run else None)
            with working("looking over the photos"):
                sample = sample_of(all_rows(), learners)
                for each in learners:
                    each.survey(sample)
            if run:
                run.keep("collections", _saved(learners))
        yield from answer(chain([first], items))


def sample_of(items: Iterable[Item], learners: Sequence[Learner] = ()) -> list[Item]:
    """Photos from all over the input, whatever its order."""
    photos = (item for item in items if (item.image is not None or item.urls) and not item.text)
    chosen = heapq.nsmallest(MOST_ROWS, photos, key=_lot)
    return _previewed(fetched(chosen), learners) if any(item.urls for item in chosen) else chosen


def _previewed(arriving: Iterator[Item], learners: Sequence[Learner]) -> list[Item]:
    """The models work on the first images while the others are still being fetched."""
    sample: list[Item] = []
    while window := list(islice(arriving, WINDOW_IMAGES)):
        for each in learners:
            each.preview(window)
        sample += window
    return sample


def _lot(item: Item) -> int:
    return zlib.crc32(ascii(item.image_name or item.id).encode())


def _saved(learners: Sequence[Learner]) -> dict[str, object]:
    fits = [each.work.context.collections for each in learners]
    written = [{key: fit and fit.to_json() for key, fit in each.items()} for each in fits]
    orders = [each.work.context.date_orders for each in learners]
    return {"version": FORMAT_VERSION, "fits": written, "date_orders": orders}


def _restore(learners: Sequence[Learner], saved: Mapping[str, Any] | None) -> None:
    for learner, fits in zip(learners, saved["fits"] if saved else (), strict=False):
        known = learner.work.context.collections
        known.update({key: fit and CollectionFit.from_json(fit) for key, fit in fits.items()})
    for learner, orders in zip(learners, (saved or {}).get("date_orders", ()), strict=False):
        learner.work.context.date_orders.update(orders)
