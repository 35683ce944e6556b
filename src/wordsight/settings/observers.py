"""Which words are gathered from an image, and by which models."""

from pydantic import BaseModel, Field


class ObserverSettings(BaseModel, defer_build=True):
    vision: str = Field(
        "HuggingFaceTB/SmolVLM-500M-Instruct",
        description="Vision model: a Hugging Face id or a folder.",
    )
