"""The official client, whose retries are the only ones, and what its failures mean."""

from typing import Any, TypeVar

import openai
from pydantic import ValidationError

from wordsight.errors import RowError, RunStoppedError
from wordsight.models.server.budget import Budget
from wordsight.models.server.endpoint import Endpoint
from wordsight.models.server.tokens import estimate_tokens
from wordsight.models.server.wire import Response, Usage

RETRIES = 5  # about 15 s of waiting in all, unless the server asks for longer
ResponseT = TypeVar("ResponseT", bound=Response)


class ServerError(RowError):
    """A request failed. `status` is None where no connection was made."""

    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def passing(self) -> bool:
        """The server is there, but busy, slow or failing."""
        return self.status is not None and (self.status in (408, 409, 429) or self.status >= 500)

    @property
    def blames_request(self) -> bool:
        return self.status in (400, 413, 422)


class Connection:
    def __init__(self, endpoint: Endpoint, model: str, timeout: float, budget: Budget) -> None:
        self.endpoint = endpoint
        self.model = model
        self._timeout = timeout
        self._budget = budget
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or "none",  # the client wants one; local servers do not
            default_headers=endpoint.headers,
            timeout=timeout,
            # Users' text goes to the address that they named, and nowhere else.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def post(
        self, path: str, body: dict[str, Any], shape: type[ResponseT], *, retry: bool = True
    ) -> ResponseT:
        tokens = 0
        try:
            text = self._client.post(
                path,
                body={"model": self.model, **body},
                cast_to=str,
                options={"max_retries": RETRIES if retry else 0},
            )
            response = shape.model_validate_json(text)
            usage = response.usage or Usage()
            read = usage.prompt_tokens or estimate_tokens(str(body))
            tokens = read + (usage.completion_tokens or 0)
            return response
        # The causes are dropped, because they may quote a secret.
        except ValidationError:
            raise ServerError("the server's reply is not in OpenAI's format", 200) from None
        except openai.APITimeoutError:
            raise ServerError(f"timed out: no reply in {self._timeout:g} s", 408) from None
        except openai.APIConnectionError as error:
            raise ServerError(f"no connection: {self._quote(error.__cause__)}", None) from None
        except openai.APIStatusError as error:
            raise self._meaning(error) from None
        finally:
            self._budget.charge(tokens)

    def _meaning(self, error: openai.APIStatusError) -> Exception:
        status, url = error.status_code, self.endpoint.url
        if status == 401:  # the server's words are left out: OpenAI's hold part of the key
            advice = "check" if self.endpoint.key else "set"
            return RunStoppedError(f"{url} refused access (401): {advice} OPENAI_API_KEY")
        if status == 402 or "insufficient_quota" in (error.code, error.type):
            return RunStoppedError(f"the account at {url} is out of quota (insufficient_quota)")
        said = error.body
        if isinstance(said, dict):
            said = said.get("message") or said.get("detail") or said
        message = f"the server answered {status}: {self._quote(said)}"
        return ServerError(message, status)

    def _quote(self, said: object) -> str:
        return " ".join(self.endpoint.redact(str(said)).split())[:300]
