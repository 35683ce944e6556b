"""The parts of servers' replies that wordsight reads. Servers leave out many of them."""

from pydantic import BaseModel, Field


class CompletionDetails(BaseModel):
    reasoning_tokens: int | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    completion_tokens_details: CompletionDetails | None = None


class Response(BaseModel):
    model: str | None = None
    usage: Usage | None = None


class Alternative(BaseModel):
    token: str
    logprob: float | None = None


class Token(Alternative):
    utf8: list[int] | None = Field(None, alias="bytes")  # a token may be part of a character
    top_logprobs: list[Alternative] | None = None


class ChatLogprobs(BaseModel):
    content: list[Token] | None = None


class Message(BaseModel):
    content: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class ChatChoice(BaseModel):
    message: Message
    finish_reason: str | None = None
    logprobs: ChatLogprobs | None = None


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
