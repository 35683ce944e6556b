"""Which words are gathered from an image, and by which models."""

from typing import Any, Literal, TypeAlias, get_args

from pydantic import BaseModel, Field, field_validator

# In the order in which their words stand. Each has a function in `observe.words.OBSERVERS`.
Observer: TypeAlias = Literal["caption", "tags", "faces", "ocr"]


class ObserverSettings(BaseModel, defer_build=True):
    observe: tuple[Observer, ...] = Field(
        ("caption",),
        min_length=1,
        description=f"Which words to gather from an image: {', '.join(get_args(Observer))}.",
    )
    vision: str = Field(
        "HuggingFaceTB/SmolVLM-500M-Instruct",
        description="Vision model: a Hugging Face id or a folder.",
    )

    @field_validator("observe", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("observe")
    @classmethod
    def _in_order(cls, names: tuple[Observer, ...]) -> tuple[Observer, ...]:
        return tuple(name for name in get_args(Observer) if name in names)
