"""How closed questions are put, and what is learnt from examples."""

from pydantic import BaseModel, Field


class LabellingSettings(BaseModel, defer_build=True):
    template: str | None = Field(
        None,
        description="The LLM's prompt: a file of your own, or the paper's mami, hateful-memes, "
        "mvsa, nlvr2 or okvqa.",
    )
    calibrate: int | None = Field(
        None,
        ge=0,
        description="Learn from at most this many examples. By default all, or with a server 0.",
    )
    shortlist: int = Field(
        50, ge=2, description="Of more labels than this, score only this many: the nearest."
    )
