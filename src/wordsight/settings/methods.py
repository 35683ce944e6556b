"""The named methods, as presets of the one pipeline, and the settings of the published ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from pydantic import Field, model_validator

from wordsight.settings.rewriting import PAPER, RewritingSettings

Wording: TypeAlias = Literal["rq", "pica", "img2prompt", "prophet"]


@dataclass(frozen=True)
class Method:
    """Which parts of the one pipeline a method uses."""

    words: bool = True  # the LLM reads a description of the image
    vision_answers: bool = False  # the vision model proposes and scores answers
    llm_answers: bool = True
    observers: tuple[str, ...] = ("caption",)
    wording: Wording | None = None  # the paper whose prompts an open question gets; None is ours
    shots: int = 3  # examples in a prompt, where there are examples
    defaults: Mapping[str, Any] = field(default_factory=dict)  # for settings that were not given


METHODS = {
    "auto": Method(vision_answers=True),
    "caption": Method(),
    "rq": Method(defaults={"rewrites": 5}),
    "rq-paper": Method(wording="rq", defaults=PAPER | {"rewrites": 5}),
    "pica": Method(wording="pica", shots=16, observers=("caption", "tags"), defaults=PAPER),
    "img2prompt": Method(wording="img2prompt", observers=("caption", "guided"), defaults=PAPER),
    "prophet": Method(vision_answers=True, wording="prophet", shots=20, defaults={"ensemble": 5}),
    "direct": Method(words=False, vision_answers=True, llm_answers=False),
    "blind": Method(words=False),
}


class GuidedSize(NamedTuple):
    captions: int
    pairs: int


_GUIDED_SIZES = {"light": GuidedSize(20, 10), "full": GuidedSize(100, 30)}


class MethodSettings(RewritingSettings, defer_build=True):
    method: Literal[
        "auto", "caption", "rq", "rq-paper", "pica", "img2prompt", "prophet", "direct", "blind"
    ] = Field(
        "auto", description="How to answer. direct is the vision model alone, blind the LLM alone."
    )
    ensemble: int = Field(
        1, ge=1, le=20, description="pica, prophet: prompts with different examples; 5 for prophet."
    )
    guided_size: Literal["light", "full"] = Field(
        "light", description="img2prompt: 20 captions and 10 synthetic examples, or 100 and 30."
    )
    guided_captions: Path | None = Field(
        None, description="img2prompt: ready-made captions, as lines with id and captions."
    )
    guided_blip: tuple[str, str] | None = Field(
        None, description="img2prompt: BLIP's matching and captioning models, to write captions."
    )
    question_writer: str | None = Field(
        None, description="img2prompt: a model that writes the synthetic questions; else templates."
    )

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        method = METHODS.get(str(given.get("method")))
        return {**method.defaults, **given} if method else given

    @property
    def parts(self) -> Method:
        return METHODS[self.method]

    @property
    def guided(self) -> GuidedSize:
        return _GUIDED_SIZES[self.guided_size]

    @property
    def prompts(self) -> int:
        """How many groups of examples an open question is asked with."""
        return self.ensemble if self.parts.wording in ("pica", "prophet") else 1
