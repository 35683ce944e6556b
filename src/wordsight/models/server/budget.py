"""What a run has spent on all its server's models together, and whether it may send more."""

import threading
from collections.abc import Collection

from wordsight.errors import RunStoppedError

# Failed rows are not cached, so a resumed run meets them first. Were they to use up the budget,
# no run would get past them. So until one request succeeds, this many may exceed the budget.
GRACE_REQUESTS = 20


class Budget:
    def __init__(self, max_requests: int | None, max_tokens: int | None) -> None:
        self.max_requests = max_requests
        self.max_tokens = max_tokens
        self.requests = 0
        self.tokens = 0
        self._grace = GRACE_REQUESTS
        self._lock = threading.Lock()

    def charge(self, tokens: int) -> None:
        with self._lock:
            self.requests += 1
            self.tokens += tokens

    def note_progress(self) -> None:
        self._grace = 0

    def admit(self, in_flight: Collection[int]) -> bool:
        """Whether one more may start, given the most tokens that each running request may use."""
        if not self.reached(in_flight):
            return True
        if in_flight or not self._grace:
            return False
        self._grace -= 1
        return True

    def require_room(self) -> None:
        if self.reached() and not self._grace:
            raise RunStoppedError(self.report())

    def report(self) -> str:
        return (
            f"reached {self.reached()}, after {self.requests:,} requests and {self.tokens:,} tokens"
        )

    def reached(self, in_flight: Collection[int] = ()) -> str | None:
        """The option that holds the run back, if one does."""
        if self.max_requests and self.requests + len(in_flight) >= self.max_requests:
            return f"--max-requests {self.max_requests}"
        if self.max_tokens and self.tokens + sum(in_flight) >= self.max_tokens:
            return f"--max-tokens {self.max_tokens}"
        return None
