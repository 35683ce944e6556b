"""The web app: its pages, the API's routes, and how a failure is worded."""

from importlib import metadata
from typing import Annotated, Any

from fastapi import APIRouter, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles

from wordsight.errors import RunStoppedError, WordsightError
from wordsight.files.corrections import Corrections
from wordsight.render.html import STATIC, draw
from wordsight.render.plain import one_line
from wordsight.review.state import Review
from wordsight.web.asking import asking_routes
from wordsight.web.batcher import Batcher
from wordsight.web.guards import Guard
from wordsight.web.reviewing import reviewing_routes
from wordsight.web.reviews import Reviews

CARDS_AT_ONCE = 100
DESCRIPTION = (
    "Ask about uploaded images, and save corrections. "
    'A failure is {"detail": "its cause"}. '
    "If the server has a token, send it as Authorization: Bearer TOKEN."
)


def make_app(
    batcher: Batcher, corrections: Corrections, reviews: Reviews, token: str | None = None
) -> FastAPI:
    app = FastAPI(
        title="wordsight",
        version=metadata.version("wordsight"),
        description=DESCRIPTION,
        docs_url=None,  # FastAPI's own pages load their scripts from another host
        redoc_url=None,
    )
    app.include_router(asking_routes(batcher))
    app.include_router(reviewing_routes(reviews, corrections))
    app.include_router(_pages(batcher.sight.models.names(), reviews, corrections))
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (WordsightError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _failure)
    app.add_middleware(Guard, token=token)
    return app


def _pages(models: dict[str, str], reviews: Reviews, corrections: Corrections) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def page(template: str, **values: Any) -> Response:
        text = draw(template, table=corrections.path.name, **values)
        return HTMLResponse(text.encode(errors="replace"))

    @router.get("/")
    def ask() -> Response:
        return page("ask.html", models=models)

    @router.get("/docs")
    def api(request: Request) -> Response:
        return page("api.html", schema=request.app.openapi(), address=str(request.base_url))

    @router.get("/review")
    def choose_file() -> Response:
        return page("open.html", reviews=list(reviews.open.values()))

    @router.get("/review/{review_id}")
    def review(review_id: str) -> Response:
        if not (opened := reviews.open.get(review_id)):
            return RedirectResponse("/review", 303)
        saved = Review((e.result for e in opened.listing.entries.values()), corrections).answers
        index = [
            entry.facts() | {"saved": saved.get(number) or None}
            for number, entry in enumerate(opened.listing.entries.values(), 1)
        ]
        values = {"listing": opened.listing, "uploaded": opened.finder is None}
        return page("review.html", index=index, review_id=review_id, **values)

    @router.get("/review/{review_id}/cards")
    def cards(
        review_id: str, rows: Annotated[list[int] | None, Query(max_length=CARDS_AT_ONCE)] = None
    ) -> dict[str, str]:
        opened = reviews[review_id]
        entries = map(opened.entry, rows or ())
        return {"html": "".join(entry.card(opened.figures(entry), "review") for entry in entries)}

    return router


def _failure(request: Request, error: Exception) -> Response:
    message = str(error)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        message = f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: {fault['msg']}"
    status = 503 if isinstance(error, RunStoppedError | OSError) else 422
    return JSONResponse({"detail": one_line(message)}, status)
