"""One thread owns the models, and gives them all the waiting requests as one batch."""

import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, Queue

from wordsight.api import Wordsight
from wordsight.errors import WordsightError
from wordsight.records import ImageSource, Item, Result

MAX_WAITING = 64
# Clients that were answered together come back a moment apart, and should share the next batch.
LINGER_SECONDS = 0.01


@dataclass(frozen=True)
class Waiting:
    item: Item
    describe: bool
    future: Future[Result] = field(default_factory=Future)


class Batcher:
    def __init__(self, sight: Wordsight, max_waiting: int = MAX_WAITING) -> None:
        self.sight = sight
        self.max_waiting = max_waiting
        self.in_use = threading.Lock()  # for whoever else needs a model
        self._waiting: Queue[Waiting] = Queue(max_waiting)
        threading.Thread(target=self._work, name="wordsight-models", daemon=True).start()

    def submit(self, item: Item, describe: bool = False) -> Future[Result]:
        """Raises `queue.Full` when too many are waiting."""
        job = Waiting(item, describe)
        self._waiting.put_nowait(job)
        return job.future

    def explain(self, result: Result, *images: ImageSource) -> Result:
        with self.in_use:
            return self.sight.explain(result, *images)

    def _work(self) -> None:
        while True:
            jobs = [self._waiting.get()]
            with suppress(Empty):
                while len(jobs) < self.max_waiting:
                    jobs.append(self._waiting.get(timeout=LINGER_SECONDS))
            jobs = [job for job in jobs if job.future.set_running_or_notify_cancel()]
            with self.in_use:
                for describe in (True, False):
                    self._run([job for job in jobs if job.describe == describe], describe)

    def _run(self, jobs: list[Waiting], describe: bool) -> None:
        run = self.sight.describe_all if describe else self.sight.run
        try:
            # Not a list, which would be taken for a collection: no request may sway another.
            for job, result in zip(jobs, run(job.item for job in jobs), strict=True):
                job.future.set_result(result)
        except Exception as error:
            unanswered = [job for job in jobs if not job.future.done()]
            if len(unanswered) > 1 and not isinstance(error, WordsightError):
                for job in unanswered:  # so that one request cannot fail its neighbours
                    self._run([job], describe)
            else:
                for job in unanswered:
                    job.future.set_exception(error)
