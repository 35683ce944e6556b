"""Runs a batch of requests side by side, within the budget, and loses no finished one."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Sequence

from wordsight.errors import RunStoppedError
from wordsight.models.protocols import Completion, InterruptedBatchError, Request
from wordsight.models.server.budget import Budget


def dispatch(
    requests: Sequence[Request],
    complete: Callable[[Request], Completion],
    most_tokens: Callable[[Request], int],
    budget: Budget,
    concurrency: int,
) -> list[Completion]:
    waiting = deque(enumerate(requests))
    in_flight: dict[int, int] = {}  # by position: the tokens set aside for it
    finished: queue.SimpleQueue[tuple[int, Exception | None]] = queue.SimpleQueue()
    done: dict[int, Completion] = {}
    stop: Exception | None = None

    def work(position: int, request: Request) -> None:
        try:
            done[position] = complete(request)
            if done[position].error is None:
                budget.note_progress()
            finished.put((position, None))
        except Exception as error:
            finished.put((position, error))

    try:
        while True:
            has_room = waiting and not stop and len(in_flight) < concurrency
            if has_room and budget.admit(in_flight.values()):
                position, request = waiting.popleft()
                in_flight[position] = most_tokens(request)
                # Not a pool, whose threads would hold up Ctrl-C until the server replies.
                threading.Thread(target=work, args=(position, request), daemon=True).start()
            elif in_flight:
                position, fault = finished.get()
                del in_flight[position]
                stop = stop or fault
            else:
                break
    except KeyboardInterrupt as interrupt:
        raise InterruptedBatchError("interrupted", done.copy()) from interrupt

    if isinstance(stop, RunStoppedError):
        raise InterruptedBatchError(str(stop), done)
    if stop:
        raise stop
    if waiting:
        spent = f"{budget.requests:,} requests and {budget.tokens:,} tokens"
        raise InterruptedBatchError(f"reached {budget.reached()}, after {spent}", done)
    return [done[position] for position in range(len(requests))]
