"""Which words are gathered from an image, and by which models."""

import os
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

from pydantic import BaseModel, Field, field_validator

# In the order in which their words stand.
Observer: TypeAlias = Literal["caption", "tags", "faces", "ocr", "guided"]


def _tagger(subject: str, default: str = "the matcher") -> Any:
    text = f"Classifier or CLIP model that tags {subject}. By default, {default} does."
    return Field(None, description=text)


class ObserverSettings(BaseModel, defer_build=True):
    observe: tuple[Observer, ...] | None = Field(
        None,
        min_length=1,
        description=f"Which words to gather from an image: {', '.join(get_args(Observer))}. "
        "By default the method's own, which for most is the caption.",
    )
    vision: str = Field(
        "HuggingFaceTB/SmolVLM-500M-Instruct",
        description="Vision model: a Hugging Face id, a folder, or openai:MODEL to send the "
        "images to a server. "
        "Of several (A,B), each writes a caption and the first does the rest.",
    )
    object_detector: str = Field(
        "facebook/detr-resnet-50", description="Detector that tags and counts objects."
    )
    face_detector: str | None = Field(
        None, description="Detector whose objects are faces. By default, dlib's."
    )
    type_tagger: str | None = _tagger("the type of image")
    indoor_tagger: str | None = _tagger("indoor scenes")
    outdoor_tagger: str | None = _tagger("outdoor scenes")
    expression_tagger: str | None = _tagger("facial expressions", "the vision model")

    @property
    def vision_models(self) -> list[str]:
        if "," not in self.vision or Path(os.path.expanduser(self.vision)).is_dir():  # noqa: PTH111
            return [self.vision]
        names = filter(None, map(str.strip, self.vision.split(",")))
        return list(dict.fromkeys(names)) or [self.vision]

    @field_validator("observe", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("observe")
    @classmethod
    def _in_order(cls, names: tuple[Observer, ...] | None) -> tuple[Observer, ...] | None:
        return names and tuple(name for name in get_args(Observer) if name in names)
