"""One validated settings object."""

import difflib
import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    ValidationError,
    field_serializer,
    field_validator,
    model_validator,
)

from wordsight.errors import UsageError
from wordsight.settings.labelling import LabellingSettings
from wordsight.settings.methods import MethodSettings
from wordsight.settings.observers import ObserverSettings
from wordsight.settings.reading import ReadingSettings

MAX_TEXT_CHARACTERS = 100_000
MAX_CHOICES = 1_000


class Settings(ReadingSettings, LabellingSettings, ObserverSettings, MethodSettings):
    """Each field is a keyword of `Wordsight`, an option of the commands and a `--config` key."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    effort: Literal["low", "normal", "high"] = Field(
        "normal",
        description="low asks only the quickest model, normal asks others where they can change "
        "the answer, and high asks all.",
    )
    decode: Literal["score", "generate"] = Field(
        "score", description="Score the allowed answers, or generate a reply and match it to them."
    )
    llm: str = Field(
        "google/flan-t5-large",
        description="Language model: a Hugging Face id, a folder, or openai:MODEL for a server.",
    )
    second_llm: str = Field(
        "HuggingFaceTB/SmolLM2-1.7B-Instruct", description="The local model that high effort adds."
    )
    matcher: str = Field(
        "google/siglip2-base-patch16-224",
        description="SigLIP or CLIP model that tells how well words fit an image.",
    )
    embedder: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2",
        description="Sentence embedder that finds similar examples.",
    )
    descriptions: Path | None = Field(
        None, description="Ready-made words for the images, such as the output of describe."
    )
    examples: Path | None = Field(
        None, description="Examples to learn from: a labelled table, or a subfolder for each label."
    )
    shots: int | None = Field(
        None, ge=0, le=100, description="Examples in each prompt. By default 3; 0 if calibrated."
    )
    select: Literal["similar", "random"] = Field("similar", description="How to pick examples.")
    min_confidence: float = Field(
        0.6, ge=0, le=1, description="Set needs_review on answers that are less sure than this."
    )
    seed: int = Field(0, description="Seed for random choices.")
    device: str = Field(
        "auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$", description="auto, cpu, cuda or mps."
    )
    precision: Literal["auto", "int8", "bf16", "fp32"] = Field(
        "auto", description="Arithmetic of the local models. auto picks the fastest sound one."
    )
    base_url: str | None = Field(None, description="Address of an OpenAI-compatible server.")
    context_tokens: int | None = Field(
        None, ge=512, description="Context length of the server's model. Prompts are cut to fit it."
    )
    concurrency: int = Field(8, ge=1, le=512, description="Requests to the server at a time.")
    timeout: float = Field(120.0, gt=0, description="Seconds to wait for the server's reply.")
    max_requests: int | None = Field(
        None, ge=1, description="Stop, resumably, after this many requests to the server."
    )
    max_tokens: int | None = Field(
        None, ge=1, description="Stop, resumably, after the server has used this many tokens."
    )
    ray: str | None = Field(
        None, description="Run on Ray: local, or a cluster's address, as HOST:PORT or auto."
    )
    workers: int | None = Field(
        None, ge=1, le=10_000, description="Ray workers. By default one a GPU, or one for 4 cores."
    )

    @property
    def observers(self) -> tuple[str, ...]:
        return self.observe or self.parts.observers

    @property
    def examples_shown(self) -> int:
        """In all the prompts of an ensemble together."""
        return (self.parts.shots if self.shots is None else self.shots) * self.ensemble

    @field_validator("ray")
    @classmethod
    def _is_address(cls, address: str | None) -> str | None:
        if address is None or re.fullmatch(r"local|auto|[^\s/]+:\d{1,5}", address):
            return address
        raise UsageError(
            f"ray cannot be {address!r}: give local, auto or HOST:PORT, on a node of the cluster"
        )

    @model_validator(mode="after")
    def _workers_need_ray(self) -> Self:
        if self.workers and not self.ray:
            raise UsageError("--workers counts Ray's workers: add --ray local")
        return self

    @field_serializer("base_url", when_used="json-unless-none")
    def _without_credentials(self, url: str) -> str:
        return re.sub(r"//.*@", "//", url).partition("?")[0]


def make_settings(**options: Any) -> Settings:
    """Validate options, and explain the first wrong one in a line."""
    try:
        return Settings(**options)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0])
        if fault["type"] == "extra_forbidden":
            near = difflib.get_close_matches(name, Settings.model_fields, n=1)
            hint = f"; did you mean {near[0]}?" if near else ""
            raise UsageError(f"there is no setting {name!r}{hint}") from error
        raise UsageError(f"{name} cannot be {fault['input']!r}: {fault['msg']}") from error
