"""What each named method needs and allows, and the settings of the published ones."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from wordsight.errors import UsageError
from wordsight.settings.rewriting import PAPER, RewritingSettings

_OURS = ("template", "rewrites")
_FEW_SHOT = ("rewrites", "ensemble")
# The value with which each of these does nothing.
_OPTIONAL = {"template": None, "rewrites": 0, "ensemble": 1}


@dataclass(frozen=True)
class Parts:
    """What a method needs. `wordsight.methods` has its steps."""

    words: bool = True  # the LLM reads a description of the image
    vision_answers: bool = False  # the vision model proposes and scores answers
    llm_answers: bool = True
    reads_text: bool = False  # in the image, wherever that can matter
    needs_image: bool = False  # a description cannot stand in for it
    observers: tuple[str, ...] = ("caption",)
    shots: int = 3  # examples in a prompt, where there are examples
    allows: tuple[str, ...] = _OURS  # of the optional settings
    defaults: Mapping[str, Any] = field(default_factory=dict)  # for settings that were not given

    @property
    def looks(self) -> bool:
        return self.words or self.vision_answers


METHODS = {
    "auto": Parts(vision_answers=True, reads_text=True),
    "caption": Parts(),
    "rq": Parts(defaults={"rewrites": 5}),
    "rq-paper": Parts(allows=("rewrites",), defaults=PAPER | {"rewrites": 5}),
    "pica": Parts(shots=16, observers=("caption", "tags"), allows=_FEW_SHOT, defaults=PAPER),
    "img2prompt": Parts(observers=("caption", "guided"), allows=("rewrites",), defaults=PAPER),
    "prophet": Parts(
        vision_answers=True, needs_image=True, shots=20, allows=_FEW_SHOT, defaults={"ensemble": 5}
    ),
    "direct": Parts(
        words=False, vision_answers=True, llm_answers=False, needs_image=True, allows=()
    ),
    "blind": Parts(words=False, allows=("template",)),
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

    @model_validator(mode="after")
    def _fits_method(self) -> Self:
        for name, unused in _OPTIONAL.items():
            if getattr(self, name, unused) != unused and name not in self.parts.allows:
                able = ", ".join(each for each in METHODS if name in METHODS[each].allows)
                raise UsageError(f"the method {self.method} cannot use --{name}; these can: {able}")
        return self

    @property
    def parts(self) -> Parts:
        return METHODS[self.method]

    @property
    def guided(self) -> GuidedSize:
        return _GUIDED_SIZES[self.guided_size]
