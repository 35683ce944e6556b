"""Requests with a deadline and retries, and what their failures mean."""

import json
import queue
import random
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, TypeAlias, TypeVar

import httpx2
from pydantic import ValidationError

from wordsight.errors import RowError, RunStoppedError
from wordsight.models.server.budget import Budget
from wordsight.models.server.endpoint import Endpoint
from wordsight.models.server.wire import Response

RETRIES = 5
FIRST_WAIT = 0.5  # doubled each time: about 15 s in all, unless the server asks for longer
LONGEST_WAIT = 120
_NO_FUNDS = re.compile(r"insufficient_quota|budget_exceeded|budget has been exceeded", re.I)
ResponseT = TypeVar("ResponseT", bound=Response)
_Received: TypeAlias = tuple[int, Mapping[str, str], bytes]  # status, headers and body


class ServerError(RowError):
    """A request failed. `status` is None where no connection was made."""

    def __init__(self, message: str, status: int | None, wait: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.wait = wait  # the seconds that the server asks for

    @property
    def passing(self) -> bool:
        """The server is there, but busy, slow or failing."""
        status = self.status or 0
        return status in (402, 408, 409, 429) or status >= 500

    @property
    def blames_request(self) -> bool:
        return self.status in (400, 413, 422)


class Connection:
    def __init__(self, endpoint: Endpoint, model: str, timeout: float, budget: Budget) -> None:
        self.endpoint = endpoint
        self.model = model
        self._timeout = timeout
        self._budget = budget
        self._client = httpx2.Client(
            headers={"User-Agent": "wordsight", **endpoint.headers},
            timeout=timeout,
            limits=httpx2.Limits(max_connections=None),
            follow_redirects=False,  # users' data goes to the address that they named, and no other
        )

    def get(self, path: str, shape: type[ResponseT], *, retry: bool) -> ResponseT:
        return self._retried(path, None, shape, RETRIES if retry else 0)

    def post(
        self,
        path: str,
        body: dict[str, Any],
        shape: type[ResponseT],
        estimate: int,
        *,
        retry: bool = True,
    ) -> ResponseT:
        """The prompt counts as `estimate` tokens, if the server does not say."""
        tokens, body = 0, {"model": self.model, **body}
        try:
            response = self._retried(path, body, shape, RETRIES if retry else 0)
            tokens = (response.usage.prompt_tokens or estimate) + response.usage.written
            return response
        finally:
            self._budget.charge(tokens)

    def _retried(self, path: str, body: object, shape: type[ResponseT], retries: int) -> ResponseT:
        tries = 0
        while True:
            try:
                return self._parse(self._exchange(path, body), shape)
            except ServerError as error:
                may_pass = error.passing or error.status is None
                # Each time-out has cost a long wait already.
                most = min(retries, 1) if error.status == 408 else retries
                if not may_pass or tries >= most or (error.wait or 0) > LONGEST_WAIT:
                    raise
                time.sleep(error.wait or FIRST_WAIT * 2**tries * random.uniform(0.75, 1))
                tries += 1

    def _exchange(self, path: str, body: object) -> _Received:
        """The client's own time-out starts anew with every byte, so a thread waits for it."""
        deadline = time.monotonic() + self._timeout
        outcomes: queue.SimpleQueue[_Received | Exception] = queue.SimpleQueue()

        def receive() -> None:
            method, content = "GET" if body is None else "POST", bytearray()
            try:
                with self._client.stream(method, self.endpoint.url + path, json=body) as response:
                    for chunk in response.iter_bytes():
                        content += chunk
                        if time.monotonic() > deadline:
                            return
                outcomes.put((response.status_code, response.headers, bytes(content)))
            except Exception as error:
                outcomes.put(error)

        threading.Thread(target=receive, daemon=True).start()
        try:
            outcome = outcomes.get(timeout=self._timeout)
            if isinstance(outcome, Exception):
                raise outcome
            return outcome
        # The causes are dropped, because they may quote a secret.
        except (queue.Empty, httpx2.TimeoutException):
            raise ServerError(f"timed out: no reply in {self._timeout:g} s", 408) from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ServerError(f"no connection: {self._quote(error)}", None) from None

    def _parse(self, received: _Received, shape: type[ResponseT]) -> ResponseT:
        status, headers, content = received
        try:
            body = json.loads(content)
        except ValueError:
            body = content.decode(errors="replace")
        complaint = _complaint(body)
        if status >= 300 or complaint:
            raise self._meaning(status, complaint or body, _wait(headers))
        try:
            return shape.model_validate(body)
        except ValidationError:
            raise ServerError("the server's reply is not in OpenAI's format", 200) from None

    def _meaning(self, status: int, said: object, wait: float | None) -> Exception:
        url, fields = self.endpoint.url, said if isinstance(said, dict) else {}
        if status < 300:  # a router sends its status before its provider fails
            code = str(fields.get("code"))
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
        if status == 401:  # the server's words are left out: OpenAI's hold part of the key
            advice = "check" if self.endpoint.key else "set"
            return RunStoppedError(f"{url} refused access (401): {advice} OPENAI_API_KEY")
        words = self._quote(fields.get("message") or fields.get("detail") or said)
        kind = f"{fields.get('code')} {fields.get('type')} {words}"
        if (status == 402 and wait is None) or _NO_FUNDS.search(kind):
            return RunStoppedError(f"the account at {url} is out of quota or budget: {words}")
        return ServerError(f"the server answered {status}: {words}", status, wait)

    def _quote(self, said: object) -> str:
        return " ".join(self.endpoint.redact(str(said)).split())[:300]


def _complaint(body: Any) -> object:
    """The `error` of a reply or of its choice. Gemini puts such a reply in a list."""
    match body:
        case {"error": error} | [{"error": error}, *_] if error:
            return error
        case {"choices": [{"error": error}, *_]}:
            return error
    return None


def _wait(headers: Mapping[str, str]) -> float | None:
    """Retry-After holds seconds or a date."""
    after = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(headers.get("retry-after-ms", "")) / 1000)
    with suppress(ValueError):
        return max(0.0, float(after))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(after).timestamp() - time.time())
    return None
