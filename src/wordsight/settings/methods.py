"""The named methods, as presets of the one pipeline, and the settings of the published ones."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field


@dataclass(frozen=True)
class Method:
    """Which parts of the one pipeline a method uses."""

    words: bool  # the LLM reads a description of the image
    vision_answers: bool  # the vision model proposes and scores answers
    llm_answers: bool
    observers: tuple[str, ...] = ("caption",)


METHODS = {
    "auto": Method(words=True, vision_answers=True, llm_answers=True),
    "caption": Method(words=True, vision_answers=False, llm_answers=True),
    "direct": Method(words=False, vision_answers=True, llm_answers=False),
    "blind": Method(words=False, vision_answers=False, llm_answers=True),
}


class MethodSettings(BaseModel, defer_build=True):
    method: Literal["auto", "caption", "direct", "blind"] = Field(
        "auto", description="How to answer. direct is the vision model alone, blind the LLM alone."
    )

    @property
    def parts(self) -> Method:
        return METHODS[self.method]
