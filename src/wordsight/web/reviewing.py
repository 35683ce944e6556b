"""The API's routes that open results files and save corrections."""

import json
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from wordsight.errors import UsageError
from wordsight.files.images import content_hash
from wordsight.files.results import from_row, plain_data, to_row
from wordsight.files.tables.reading import Row
from wordsight.records import Result
from wordsight.report.listing import ListedRun
from wordsight.review.learning import forget, learn
from wordsight.review.saving import draw_audit, save_answers, save_asked
from wordsight.runs.tally import counted
from wordsight.web.asking import MULTIPART, Images
from wordsight.web.batcher import Batcher
from wordsight.web.reviews import Reviews

MOST_DRAWN_AT_ONCE = 5_000
MOVES_NAMED = 4


class RightAnswer(BaseModel):
    answer: str = Field(
        min_length=1, description="The right answer: one of the row's choices, if it has any."
    )


class Correction(Images, RightAnswer):
    result: str = Field(description="The row that ask or classify returned, as JSON text.")
    model_answer: str = Field("", description="The first answer, if you asked again with changes.")


class Saved(BaseModel):
    answer: str
    table: str = Field(description="The name of the table that now holds it.")


class Change(BaseModel):
    number: int
    answer: str | None
    was: str | None


class Changes(BaseModel):
    changes: list[Change] = Field(
        description="Each is {number, answer, was}. An answer of null takes yours back, and `was` "
        "is your earlier answer or null."
    )


class OfVariable(BaseModel):
    variable: str = Field("", description="A codebook's variable, or the run's question.")


class Relabelled(BaseModel):
    changed: int
    summary: str


class Draw(OfVariable):
    rows: int = Field(ge=1, le=MOST_DRAWN_AT_ONCE, description="How many to add to the sample.")


class Opened(BaseModel):
    id: str
    name: str
    rows: int


def corrections_routes(reviews: Reviews) -> APIRouter:
    router = APIRouter(prefix="/api", responses={422: {"description": "Unusable input"}})
    corrections = reviews.corrections

    def save(form: Correction, images: list[bytes]) -> str:
        result = _result_in(form.result)
        seen = [image.sha256 for image in result.trace.images]
        if seen and images and seen != list(map(content_hash, images)):
            raise UsageError("these are not the images that the result is about")
        first = form.model_answer or result.answer
        return save_asked(corrections, result, form.answer, images if seen else [], first)

    @router.post("/corrections")
    async def correct_result(form: Annotated[Correction, Form(media_type=MULTIPART)]) -> Saved:
        """Save the right answer for a result. Its images, if sent, are kept beside the table."""
        answer = await run_in_threadpool(save, form, await form.contents())
        return Saved(answer=answer, table=corrections.path.name)

    @router.get("/corrections")
    def list_corrections() -> list[Row]:
        """The rows of the table of corrections."""
        return list(map(plain_data, corrections.rows()))

    @router.get("/corrections/table", response_class=FileResponse)
    def download_corrections() -> FileResponse:
        """The table of corrections as a file, for --examples."""
        if not corrections.path.exists():
            raise HTTPException(404, "no correction has been saved yet")
        return FileResponse(corrections.path, filename=corrections.path.name)

    return router


def reviewing_routes(reviews: Reviews) -> APIRouter:
    router = APIRouter(prefix="/api/reviews", responses={422: {"description": "Unusable input"}})
    table = reviews.corrections.path.name

    @router.post("")
    def open_results(results: UploadFile) -> Opened:
        """Open a .jsonl results file for review. The paths in it are never opened."""
        return _opened(reviews.open_upload(results.file, results.filename or "results"))

    @router.get("")
    def list_reviews() -> list[Opened]:
        """The results files that are open."""
        return list(map(_opened, list(reviews.open.values())))

    @router.get("/{review}/rows")
    def list_rows(
        review: str,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> list[Row]:
        """The models' answers as {number, result}, the least confident first."""
        entries = reviews[review].review.entries
        ranked = sorted(entries.all, key=lambda entry: (not entry.error, entry.confidence or 0.0))
        return [
            {"number": entry.number, "result": to_row(entries.result(entry))}
            for entry in ranked[offset : offset + limit]
        ]

    @router.put("/{review}/rows/{number}/answer")
    def correct_row(review: str, number: int, body: RightAnswer) -> Saved:
        """Save the right answer for a row, in place of any that was saved before."""
        opened = reviews[review].review
        with opened.lock:
            save_answers(opened, {reviews.entry(review, number): body.answer})
            return Saved(answer=opened.answers[number], table=table)

    @router.delete("/{review}/rows/{number}/answer")
    def undo_row(review: str, number: int) -> Saved:
        """Take a row's answer out of the table of corrections."""
        save_answers(reviews[review].review, {reviews.entry(review, number): None})
        return Saved(answer="", table=table)

    @router.get("/{review}/answers")
    def list_answers(review: str) -> dict[int, str]:
        """Your answers, by row number."""
        opened = reviews[review].review
        opened.refresh()
        return opened.answers

    @router.patch("/{review}/answers", responses={409: {"description": "Changed elsewhere"}})
    def change_answers(review: str, body: Changes) -> dict[int, str]:
        """Save many answers, or none if any has changed elsewhere. Returns all your answers."""
        opened = reviews[review].review
        changes = {reviews.entry(review, change.number): change for change in body.changes}
        answers = {entry: change.answer for entry, change in changes.items()}
        save_answers(opened, answers, {entry: change.was for entry, change in changes.items()})
        return opened.answers

    @router.post("/{review}/audit")
    def draw_sample(review: str, body: Draw) -> list[int]:
        """Draw rows at random for the audit sample. Returns its row numbers, in the order drawn."""
        opened = reviews[review].review
        reviews.variable(review, body.variable)
        draw_audit(opened, body.variable, body.rows)
        places = opened.audit(body.variable).places
        return sorted(places, key=places.__getitem__)

    return router


def learning_routes(reviews: Reviews, batcher: Batcher) -> APIRouter:
    router = APIRouter(prefix="/api/reviews", responses={422: {"description": "Unusable input"}})

    @router.post("/{review}/learned")
    def learn_from_answers(review: str, body: OfVariable) -> Relabelled:
        """Refit on your answers so far, and relabel the rows that are not reviewed."""
        reviews.variable(review, body.variable)
        with batcher.in_use:
            moves = learn(reviews[review].review, body.variable, batcher.sight.models.matcher)
        named = [f"{n:,} from {old} to {new}" for (old, new), n in moves.most_common(MOVES_NAMED)]
        listed = ", ".join(named + ["and others"] * (len(moves) > MOVES_NAMED))
        summary = f"{counted(moves.total(), 'label')} changed{': ' if moves else ''}{listed}."
        return Relabelled(changed=moves.total(), summary=summary)

    @router.delete("/{review}/learned")
    def forget_learned(review: str, variable: str = "") -> Opened:
        """Go back to the model's labels. Your own answers stay."""
        reviews.variable(review, variable)
        forget(reviews[review].review, variable)
        return _opened(reviews[review])

    return router


def _result_in(text: str) -> Result:
    try:
        row = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError("result: it is not JSON") from error
    return from_row(row if isinstance(row, dict) else {})


def _opened(listing: ListedRun) -> Opened:
    review = listing.review
    return Opened(id=review.run, name=listing.name, rows=review.entries.row_count)
