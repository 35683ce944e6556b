"""The web app: its pages, the API's routes, and how a failure is worded."""

from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from fastapi.staticfiles import StaticFiles

from wordsight.errors import RunStoppedError, WordsightError
from wordsight.release import VERSION
from wordsight.render.html import STATIC, draw
from wordsight.render.plain import one_line
from wordsight.review.saving import StaleAnswerError
from wordsight.web.asking import asking_routes
from wordsight.web.batcher import Batcher
from wordsight.web.grid import grid_routes
from wordsight.web.guards import Guard
from wordsight.web.reviewing import corrections_routes, learning_routes, reviewing_routes
from wordsight.web.reviews import Reviews

DESCRIPTION = (
    "Ask about uploaded images, and save corrections. "
    'A failure is {"detail": "its cause"}. '
    "If the server has a token, send it as Authorization: Bearer TOKEN."
)
_COMPRESSED_FROM_BYTES = 200_000  # a large run's rows, and no thumbnail


def make_app(batcher: Batcher, reviews: Reviews, token: str | None = None) -> FastAPI:
    app = FastAPI(
        title="wordsight",
        version=VERSION,
        description=DESCRIPTION,
        docs_url=None,  # FastAPI's own pages load their scripts from another host
        redoc_url=None,
    )
    app.include_router(asking_routes(batcher))
    app.include_router(corrections_routes(reviews))
    app.include_router(reviewing_routes(reviews))
    app.include_router(learning_routes(reviews, batcher))
    app.include_router(grid_routes(reviews, batcher))
    app.include_router(_pages(batcher, reviews))
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (WordsightError, OSError, RequestValidationError):
        app.add_exception_handler(kind, _failure)
    app.add_middleware(GZipMiddleware, minimum_size=_COMPRESSED_FROM_BYTES, compresslevel=1)
    app.add_middleware(Guard, token=token)
    return app


def _pages(batcher: Batcher, reviews: Reviews) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def page(template: str, **values: Any) -> Response:
        text = draw(template, table=reviews.corrections.path.name, **values)
        return HTMLResponse(text.encode(errors="replace"))

    def page_of_review(template: str, review_id: str) -> Response:
        if not (listing := reviews.open.get(review_id)):
            return RedirectResponse("/review", 303)
        listing.review.refresh()
        return page(template, listing=listing, review=listing.review)

    @router.get("/")
    def ask() -> Response:
        return page("ask.html", models=batcher.sight.models.names())

    @router.get("/docs")
    def api(request: Request) -> Response:
        return page("api.html", schema=request.app.openapi(), address=str(request.base_url))

    @router.get("/review")
    def choose_file() -> Response:
        return page("open.html", listings=list(reviews.open.values()))

    @router.get("/review/{review_id}")
    def grid(review_id: str) -> Response:
        return page_of_review("review.html", review_id)

    @router.get("/review/{review_id}/summary")
    def summary(review_id: str) -> Response:
        return page_of_review("figures.html", review_id)

    return router


def _failure(request: Request, error: Exception) -> Response:
    message, status = str(error), 422
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        message = f"{'.'.join(map(str, fault['loc'][1:] or fault['loc']))}: {fault['msg']}"
    elif isinstance(error, StaleAnswerError):
        status = 409
    elif isinstance(error, RunStoppedError | OSError):
        status = 503
    return JSONResponse({"detail": one_line(message)}, status)
