"""A chat request's body, with only those parameters that the server takes."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wordsight.files.images import Picture
from wordsight.models.server.pictures import PICTURE_TOKENS, data_url
from wordsight.models.server.tokens import estimate_tokens

SHORT_ANSWERS = (
    "Reply with the answer alone, in as few words as possible, with no explanation. "
    "If you are unsure, give your best guess."
)
ONE_SENTENCE = "Reply with one sentence, with no introduction or explanation."
TEMPLATE_TOKENS = 50
MOST_LISTED = 250  # OpenAI limits longer lists in a schema, and refuses quotes in any
_SCHEMA_COMPLAINT = re.compile(r"response.format|schema|structured|grammar|guided", re.IGNORECASE)


@dataclass(frozen=True)
class Query:
    prompt: str
    max_tokens: int = 0
    pictures: tuple[Picture, ...] = ()
    allowed: tuple[str, ...] = ()  # the only replies that will do
    system: str = SHORT_ANSWERS
    structured: bool = True

    @cached_property
    def tokens(self) -> int:
        text = estimate_tokens(self.system + self.prompt)
        return text + TEMPLATE_TOKENS + PICTURE_TOKENS * len(self.pictures)


def blames_schema(complaint: str) -> bool:
    return bool(_SCHEMA_COMPLAINT.search(complaint))


class Dialect:
    def __init__(self) -> None:
        self._parameters: dict[str, Any] = {"temperature": 0}
        self._top_logprobs = 20  # or 0, for no log-probabilities
        self._limit_name = "max_tokens"
        self._takes_system_message = True
        self._takes_schema = True
        self._suspects_schema = False

    @property
    def is_for_reasoning(self) -> bool:
        return self._limit_name == "max_completion_tokens"

    def body(self, query: Query, limit: int) -> dict[str, Any]:
        body = {"messages": self._messages(query), self._limit_name: limit, **self._parameters}
        if self._top_logprobs:
            body |= {"logprobs": True, "top_logprobs": self._top_logprobs}
        if self._takes_schema and query.structured:
            body["response_format"] = _response_format(query.allowed)
        return body

    def give_up_named(self, complaint: str) -> bool:
        """Does without the parameter that the server complains of. False if it names none."""
        complaint = complaint.lower()
        if "max_completion_tokens" in complaint and not self.is_for_reasoning:
            self._limit_name = "max_completion_tokens"
        elif blames_schema(complaint) and self._takes_schema:
            self._takes_schema = False
        elif "temperature" in complaint and "temperature" in self._parameters:
            del self._parameters["temperature"]
        elif ("system" in complaint or "alternate" in complaint) and self._takes_system_message:
            self._takes_system_message = False
        elif "top_logprobs" in complaint and self._top_logprobs > 5:
            self._top_logprobs = 5
        elif "logprobs" in complaint and self._top_logprobs:
            self._top_logprobs = 0
        else:
            return False
        return True

    def give_up_guessed(self) -> bool:
        """Tries without the schema, then without log-probabilities, then without both."""
        if self._takes_schema:
            self._takes_schema, self._suspects_schema = False, True
        elif self._top_logprobs:
            self._takes_schema, self._top_logprobs = self._suspects_schema, 0
        else:
            return False
        return True

    def _messages(self, query: Query) -> list[dict[str, Any]]:
        apart = self._takes_system_message
        text = query.prompt if apart else f"{query.system}\n\n{query.prompt}"
        images = [{"type": "image_url", "image_url": {"url": data_url(p)}} for p in query.pictures]
        content = [*images, {"type": "text", "text": text}] if images else text
        system = [{"role": "system", "content": query.system}] if apart else []
        return [*system, {"role": "user", "content": content}]


def _response_format(allowed: tuple[str, ...]) -> dict[str, Any]:
    answer: dict[str, Any] = {"type": "string"}
    if 0 < len(allowed) <= MOST_LISTED and not re.search(r'["\\\n]', "".join(allowed)):
        answer["enum"] = list(dict.fromkeys(allowed))
    schema = {
        "type": "object",
        "properties": {"answer": answer},
        "required": ["answer"],
        "additionalProperties": False,
    }
    return {
        "type": "json_schema",
        "json_schema": {"name": "reply", "strict": True, "schema": schema},
    }
