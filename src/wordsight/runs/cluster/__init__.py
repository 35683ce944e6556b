"""Windows of rows on Ray Data. Workers compute; the driver keeps files, keys and budgets."""

import atexit
from collections.abc import Iterable, Iterator
from itertools import chain

from wordsight.errors import require
from wordsight.models.loading import Models
from wordsight.records import Item, Result
from wordsight.runs.windows import Kind, Work


def run_on_ray(
    work: Work, items: Iterable[Item], models: Models, kind: Kind | None
) -> Iterator[Result]:
    items = iter(items)
    if first := next(items, None):  # a run with nothing left to do needs no cluster
        for module in ("ray", "pandas"):
            require(module, "ray")
        from wordsight.runs.cluster.driver import drive

        results = drive(work, chain([first], items), models, kind)
        atexit.register(results.close)  # a half-read run must end before Ray does
        try:
            yield from results
        finally:
            atexit.unregister(results.close)
