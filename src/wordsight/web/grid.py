"""What the grid's page fetches: rows, thumbnails, searches and cards."""

import json
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Request, UploadFile
from fastapi.responses import Response

from wordsight.errors import UsageError
from wordsight.files.images import content_hash
from wordsight.jobs.evidence import lacks_words
from wordsight.render.thumbnails import Figure, figures, thumbnail
from wordsight.review.pixels import pixel_hashes
from wordsight.web.batcher import Batcher
from wordsight.web.reviews import Reviews

WEBP = "image/webp"
TILE_SIDE = 320

Side = Annotated[int, Query(ge=16, le=1024)]


def grid_routes(reviews: Reviews, batcher: Batcher) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/review/{review}/rows")
    def rows(review: str, variable: str) -> Response:
        """All of a variable's, so that the page can filter and count without asking again."""
        listing, entries = reviews[review], reviews.variable(review, variable)
        with listing.review.lock:
            listing.review.refresh()
            listed = listing.doubtful_first(entries)[: reviews.max_rows]
            content = {
                "question": entries[0].question if variable else "",
                "labels": listing.labels[variable],
                "rows": list(map(listing.facts, listed)),
                "total": len(entries),
                "outdated": listing.review.audit(variable).outdated,
            }
        return Response(json.dumps(content, separators=(",", ":")), media_type="application/json")

    @router.get("/review/{review}/search")
    def search(review: str, variable: str, words: str) -> list[int]:
        listing, wanted = reviews[review], words.lower().split()
        texts = ((e.number, listing.words(e)) for e in reviews.variable(review, variable))
        return [number for number, text in texts if all(word in text for word in wanted)]

    @router.api_route("/review/{review}/cards/{number}", methods=["GET", "POST"])
    def card(review: str, number: int, request: Request) -> dict[str, str | bool]:
        """A POST also asks a model for the words that the answer did without."""
        listing, entry = reviews[review], reviews.entry(review, number)
        result, paths = listing.review.entries.result(entry), listing.review.images(entry)
        at_hand = [path for path in paths if path] if all(paths) else []
        wordless = bool(at_hand) and lacks_words(result)
        if wordless and request.method == "POST":
            result, wordless = batcher.explain(result, *at_hand), False
        if finder := listing.review.finder:
            shown = figures(finder.find(result))
        else:
            shown = [Figure(note="Image not loaded") for _ in entry.images]
        html = listing.card(entry, shown, trace=result.trace)
        return {"html": html.encode(errors="replace").decode(), "wordless": wordless}

    @router.get("/review/{review}/images/{number}/{place}")
    def image(review: str, number: int, place: int) -> Response:
        finder, seen = reviews[review].review.finder, reviews.entry(review, number).images
        if not (finder and 0 <= place < len(seen)):
            raise HTTPException(404, "there is no such image")
        found = finder.find_seen(seen[place])
        if not found.path:
            raise HTTPException(404, found.note)
        headers = {"Cache-Control": "private, max-age=86400"}
        return Response(thumbnail(found.path, TILE_SIDE), media_type=WEBP, headers=headers)

    @router.get("/review/{review}/files")
    def files(review: str) -> dict[int, list[tuple[str, str]]]:
        """The paths and hashes of an upload's images, for the browser to find them by."""
        return {
            entry.number: [(seen.path or entry.name or "", seen.sha256) for seen in entry.images]
            for entry in reviews[review].review.entries.all
        }

    @router.post("/preview")
    def preview(
        image: UploadFile, sha256: Annotated[str, Form()] = "", side: Side = TILE_SIDE
    ) -> Response:
        """A browser can neither show HEIC or TIFF, nor hash a file on a page without HTTPS."""
        content = image.file.read()
        if sha256:
            if content_hash(content) != sha256:
                raise UsageError("it is not the image that the models saw")
            pixel_hashes({sha256: content})  # remembered, for when its row is corrected
        return Response(thumbnail(content, side), media_type=WEBP)

    return router
