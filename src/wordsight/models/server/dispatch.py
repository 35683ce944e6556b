"""Runs a batch of requests side by side, within the budget, and loses no finished one."""

import queue
import threading
from collections import deque
from collections.abc import Generator, Sequence
from typing import TypeAlias, TypeVar

from wordsight.errors import RunStoppedError
from wordsight.models.protocols import Completion, InterruptedBatchError
from wordsight.models.server.budget import Budget

T = TypeVar("T")
# Work that pauses before each request that it sends, and yields the most tokens that it may use.
Steps: TypeAlias = Generator[int, None, T]


def dispatch(
    jobs: Sequence[Steps[Completion]], budget: Budget, concurrency: int
) -> list[Completion]:
    waiting = deque((position, next(job)) for position, job in enumerate(jobs))
    in_flight: dict[int, int] = {}  # by position: the tokens set aside for it
    paused: queue.SimpleQueue[tuple[int, int | Exception | None]] = queue.SimpleQueue()
    done: dict[int, Completion] = {}
    stop: Exception | None = None

    def work(position: int) -> None:
        try:
            paused.put((position, next(jobs[position])))
        except StopIteration as end:
            done[position] = end.value
            if done[position].error is None:
                budget.note_progress()
            paused.put((position, None))
        except Exception as error:
            paused.put((position, error))

    try:
        while True:
            has_room = waiting and not stop and len(in_flight) < concurrency
            if has_room and budget.admit(in_flight.values()):
                position, tokens = waiting.popleft()
                in_flight[position] = tokens
                # Not a pool, whose threads would hold up Ctrl-C until the server replies.
                threading.Thread(target=work, args=(position,), daemon=True).start()
            elif in_flight:
                position, outcome = paused.get()
                del in_flight[position]
                if isinstance(outcome, int):  # what was begun is finished first
                    waiting.appendleft((position, outcome))
                else:
                    stop = stop or outcome
            else:
                break
    except KeyboardInterrupt as interrupt:
        raise InterruptedBatchError("interrupted", done.copy()) from interrupt

    if isinstance(stop, RunStoppedError):
        raise InterruptedBatchError(str(stop), done)
    if stop:
        raise stop
    if waiting:
        raise InterruptedBatchError(budget.report(), done)
    return [done[position] for position in range(len(jobs))]
