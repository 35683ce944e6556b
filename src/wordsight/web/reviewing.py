"""The API's routes that open results files and save corrections."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Query, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field, Json

from wordsight.errors import UsageError
from wordsight.files.corrections import Corrections
from wordsight.files.images import identify
from wordsight.files.results import from_row, plain_data, to_row
from wordsight.files.tables.reading import Row
from wordsight.records import Result
from wordsight.review import saving, state
from wordsight.web.asking import MULTIPART, Images
from wordsight.web.reviews import Review, Reviews


class Answer(BaseModel):
    answer: str = Field(description="The right answer: one of the row's choices, if it has any.")


class Correction(Images, Answer):
    result: Json[dict[str, Any]] = Field(description="The row that ask or classify returned.")


class Saved(Answer):
    table: str = Field(description="The name of the table that now holds it.")


class Opened(BaseModel):
    id: str
    name: str
    rows: int


def reviewing_routes(reviews: Reviews, corrections: Corrections) -> APIRouter:
    router = APIRouter(prefix="/api", responses={422: {"description": "Unusable input"}})
    table = corrections.path.name

    def save_asked(result: Result, answer: str, images: list[bytes]) -> str:
        seen = [image.sha256 for image in result.trace.images]
        if seen and images and seen != [identify(image).sha256 for image in images]:
            raise UsageError("these are not the images that the result is about")
        return saving.save_asked(corrections, result, answer, images if seen else [], result.answer)

    @router.post("/corrections")
    async def correct_result(form: Annotated[Correction, Form(media_type=MULTIPART)]) -> Saved:
        """Save the right answer for a result. Its images, if sent, are kept beside the table."""
        result, images = from_row(form.result), await form.contents()
        answer = await run_in_threadpool(save_asked, result, form.answer, images)
        return Saved(answer=answer, table=table)

    @router.get("/corrections")
    def list_corrections() -> list[Row]:
        """The rows of the table of corrections."""
        return list(map(plain_data, corrections.rows()))

    @router.get("/corrections/table", response_class=FileResponse)
    def download_corrections() -> FileResponse:
        """The table of corrections as a file, for --examples."""
        if not corrections.path.exists():
            raise HTTPException(404, "no correction has been saved yet")
        return FileResponse(corrections.path, filename=table)

    @router.post("/reviews")
    def open_results(results: UploadFile) -> Opened:
        """Open a .jsonl results file for review. The paths in it are never opened."""
        return _opened(reviews.open_upload(results.file, results.filename or "results"))

    @router.get("/reviews")
    def list_reviews() -> list[Opened]:
        """The results files that are open."""
        return list(map(_opened, list(reviews.open.values())))

    @router.get("/reviews/{review}/rows")
    def list_rows(
        review: str,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> list[Row]:
        """Rows as {number, result}, the least confident first."""
        entries = list(reviews[review].listing.entries.values())[offset : offset + limit]
        return [{"number": entry.number, "result": to_row(entry.result)} for entry in entries]

    @router.put("/reviews/{review}/rows/{number}/answer")
    def correct_row(review: str, number: int, body: Answer) -> Saved:
        """Save the right answer for a row, in place of any that was saved before."""
        opened = reviews[review]
        entry = opened.entry(number)
        one = state.Review([entry.result], corrections, opened.finder)
        saving.save_answers(one, {one.entries.all[0]: body.answer})
        answer = one.answers[1]
        return Saved(answer=answer, table=table)

    @router.delete("/reviews/{review}/rows/{number}/answer")
    def undo_row(review: str, number: int) -> Saved:
        """Take a row out of the table of corrections."""
        one = state.Review([reviews[review].entry(number).result], corrections)
        saving.save_answers(one, {one.entries.all[0]: None})
        return Saved(answer="", table=table)

    return router


def _opened(review: Review) -> Opened:
    return Opened(id=review.id, name=review.listing.name, rows=review.listing.total)
