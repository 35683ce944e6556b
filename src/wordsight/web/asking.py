"""The API's routes that put an uploaded image to the models."""

import asyncio
import queue
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Query, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from wordsight.cases import images_to_see
from wordsight.errors import UsageError
from wordsight.files.cache import cache_key
from wordsight.files.images import content_hash
from wordsight.files.results import to_row
from wordsight.files.tables.reading import Row
from wordsight.jobs.labels import typed_list
from wordsight.records import AnswerType, Item, Result
from wordsight.render.html import card
from wordsight.render.thumbnails import figure
from wordsight.web.batcher import Batcher

MULTIPART = "multipart/form-data"
LIST_FORMAT = "Repeat the field, or write a,b,c as for --labels."
REPLIES: dict[int | str, dict[str, Any]] = {
    200: {"description": "A result row, as in a .jsonl file"},
    413: {"description": "The upload is too large"},
    422: {"description": "Unusable input"},
    429: {"description": "The queue is full"},
    503: {"description": "A model cannot answer now"},
}

WithCard = Annotated[bool, Query(description="In the address: also return the result as HTML.")]


class Images(BaseModel):
    # A client's `llm` or `image_url` is refused, not ignored.
    model_config = ConfigDict(extra="forbid")

    image: UploadFile | None = Field(None, description="The image itself, never a path or URL.")
    image2: UploadFile | None = Field(None, description="The right image of a pair.")

    async def contents(self) -> list[bytes]:
        return [await upload.read() for upload in (self.image, self.image2) if upload]


class Inquiry(Images):
    question: str = Field("", description="What to ask. Optional where there are choices.")
    text: str = Field("", description="A post's or meme's own text.")
    description: str = Field("", description="Words in place of the image: no vision model runs.")
    edited_description: str = Field(
        "", description="Words in place of the caption; the vision model's candidates are kept."
    )
    struck: list[str] = Field([], description="Candidates to rule out.")


class Question(Inquiry):
    choices: list[str] = Field([], description=f"The allowed answers. {LIST_FORMAT}")
    type: AnswerType | None = Field(
        None, description="Read the answer from the image's text. Null if it is not there."
    )


class Classification(Inquiry):
    labels: list[str] = Field(description=f"Two or more labels. {LIST_FORMAT}")


def asking_routes(batcher: Batcher) -> APIRouter:
    router = APIRouter(prefix="/api", responses=REPLIES)

    async def answer(item: Item, with_card: bool, describe: bool = False) -> Row:
        try:
            future = batcher.submit(item, describe)
        except queue.Full as error:
            message = f"{batcher.max_waiting} requests are already waiting; try again shortly"
            raise HTTPException(429, message, {"Retry-After": "2"}) from error
        result = await asyncio.wrap_future(future)
        if result.error:
            raise UsageError(result.error)
        if not with_card:
            return to_row(result)
        result = await run_in_threadpool(batcher.explain, result, *images_to_see(item).values())
        return to_row(result) | {"card": await run_in_threadpool(_card, item, result)}

    @router.post("/ask")
    async def ask(
        form: Annotated[Question, Form(media_type=MULTIPART)], card: WithCard = False
    ) -> Row:
        """Answer a question about an image."""
        item = await _inquiry(form, list(filter(None, form.choices)))
        if form.type and item.choices:
            raise UsageError("type is for open questions: drop it or the choices")
        return await answer(replace(item, answer_type=form.type), card)

    @router.post("/classify")
    async def classify(
        form: Annotated[Classification, Form(media_type=MULTIPART)], card: WithCard = False
    ) -> Row:
        """Give an image one of the labels."""
        return await answer(await _inquiry(form, form.labels or [""]), card)

    @router.post("/describe")
    async def describe(
        form: Annotated[Images, Form(media_type=MULTIPART)], card: WithCard = False
    ) -> Row:
        """Put an image into words."""
        return await answer(await _pictured(form), card, describe=True)

    return router


async def _pictured(form: Images, *words: str) -> Item:
    if form.image2 and not form.image:
        raise UsageError("image2 is the right image of a pair, so it needs an image too")
    images = await form.contents()
    left, right, *_ = *images, None, None
    name = form.image.filename if form.image else None
    # By content, because an example is never shown to an item of its own id.
    item_id = "upload-" + cache_key(*map(content_hash, images), *filter(None, words))[:12]
    return Item(id=item_id, image=left, image2=right, image_name=name)


async def _inquiry(form: Inquiry, choices: list[str]) -> Item:
    return replace(
        await _pictured(form, form.text, form.description),
        question=form.question.strip(),
        text=form.text.strip(),
        choices=_choices(choices),
        description=form.description.strip() or None,
        edited_description=form.edited_description.strip() or None,
        struck=tuple(form.struck),
    )


def _choices(given: list[str]) -> tuple[str, ...]:
    choices = typed_list(*given) if len(given) == 1 else tuple(filter(None, map(str.strip, given)))
    if given and len(choices) < 2:
        raise UsageError("give at least two labels, such as: indoors, outdoors")
    return choices


def _card(item: Item, result: Result) -> str:
    note = "" if result.trace.images else "No model saw this image"
    shown = [figure(image, note) for image in (item.image, item.image2) if image is not None]
    return card(result, shown, "ask", struck=item.struck)
