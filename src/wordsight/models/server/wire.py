"""The parts of servers' replies that wordsight reads. Servers leave out many of them."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

_TEXT_PARTS = ("text", "output_text")
_NULL_IS_EMPTY = BeforeValidator(lambda value: value or {})


class CompletionDetails(BaseModel):
    reasoning_tokens: int | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    completion_tokens_details: CompletionDetails | None = None

    @property
    def written(self) -> int:
        """Gemini counts its thoughts in the total alone."""
        beyond_prompt = (self.total_tokens or 0) - self.prompt_tokens if self.prompt_tokens else 0
        return max(self.completion_tokens or 0, beyond_prompt)

    @property
    def has_thoughts(self) -> bool:
        details = self.completion_tokens_details
        return bool(details and details.reasoning_tokens) or self.written > (
            self.completion_tokens or 0
        )


class Response(BaseModel):
    model: str | None = None
    system_fingerprint: str | None = None
    usage: Annotated[Usage, _NULL_IS_EMPTY] = Usage()


class Alternative(BaseModel):
    token: str
    logprob: float | None = None


class Token(Alternative):
    utf8: list[int] | None = Field(None, alias="bytes")  # a token may be part of a character
    top_logprobs: list[Alternative] | None = None


class ChatLogprobs(BaseModel):
    content: list[Token] | None = None


class Part(BaseModel):
    type: str = "text"
    text: str | None = None


class Message(BaseModel):
    content: str | list[Part] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None

    @property
    def parts(self) -> list[Part]:
        return self.content if isinstance(self.content, list) else [Part(text=self.content)]

    @property
    def text(self) -> str:
        return "".join(part.text or "" for part in self.parts if part.type in _TEXT_PARTS)

    @property
    def has_thoughts(self) -> bool:
        in_parts = any(part.type in ("thinking", "reasoning") for part in self.parts)
        return in_parts or bool(self.reasoning or self.reasoning_content)


class ChatChoice(BaseModel):
    message: Annotated[Message, _NULL_IS_EMPTY] = Message()
    finish_reason: str | None = None
    logprobs: ChatLogprobs | None = None

    @property
    def ending(self) -> str:
        return (self.finish_reason or "").lower()


class ChatResponse(Response):
    choices: list[ChatChoice] = Field(min_length=1)


class EchoLogprobs(BaseModel):
    tokens: list[str]
    token_logprobs: list[float | None]


class EchoChoice(BaseModel):
    index: int
    text: str
    logprobs: EchoLogprobs


class EchoResponse(Response):
    choices: list[EchoChoice]


class ListedModel(BaseModel):
    id: str
    created: Any = None
    owned_by: str | None = None
    digest: str | None = None
    root: str | None = None  # vLLM: where the weights came from
    max_model_len: int | None = None  # vLLM
    context_length: int | None = None  # OpenRouter
    meta: Annotated[dict[str, Any], _NULL_IS_EMPTY] = {}  # llama.cpp


class ModelList(Response):
    data: list[ListedModel]
