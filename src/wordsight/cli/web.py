"""The commands that show results in a browser: `report` and `serve`."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from wordsight.cli.options import OverwriteFlag, with_settings
from wordsight.errors import UsageError, require
from wordsight.report import REPORT_ROWS

log = logging.getLogger(__name__)

ImageRoot = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER", exists=True, file_okay=False, help="Where the images are, if they moved."
    ),
]
MAX_ROWS_OPTION = typer.Option(
    metavar="N", min=1, help="List only this many of the least confident rows."
)


def report(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="A .jsonl results file.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The page to write. [RESULTS.html]"),
    ] = None,
    corrections: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your reviewed answers. [corrections.csv, if it exists]"),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="Columns of your table to show. [none]"),
    ] = None,
    image_root: ImageRoot = None,
    max_rows: Annotated[int, MAX_ROWS_OPTION] = REPORT_ROWS,
    overwrite: OverwriteFlag = False,
) -> None:
    """Write results, and the reasons for them, as one web page that works offline."""
    from wordsight.api import Wordsight
    from wordsight.jobs.labels import typed_list

    page = Wordsight.report(
        results,
        output,
        corrections=corrections,
        columns=typed_list(*columns or ()),
        image_root=image_root,
        max_rows=max_rows,
        overwrite=overwrite,
    )
    log.info("Wrote %s.", page)


@with_settings
def serve(
    options: dict[str, Any],
    results: Annotated[
        Path | None, typer.Argument(metavar="[RESULTS]", help="A .jsonl results file to review.")
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 8000,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        typer.Option(metavar="TEXT", envvar="WORDSIGHT_TOKEN", help="A secret that clients send."),
    ] = None,
    corrections: Annotated[
        Path, typer.Option(metavar="FILE", help="The table that reviewed answers are saved in.")
    ] = Path("corrections.csv"),
    image_root: ImageRoot = None,
    max_rows: Annotated[int | None, MAX_ROWS_OPTION] = None,
) -> None:
    """Ask, see why and correct in a browser, or through a JSON API."""
    if options.get("ray"):
        raise UsageError("serve keeps its models in this process: drop --ray")
    for module in ("fastapi", "uvicorn", "python_multipart"):
        require(module, "web")
    from wordsight.api import Wordsight
    from wordsight.files.corrections import Corrections
    from wordsight.web import server
    from wordsight.web.app import make_app
    from wordsight.web.batcher import Batcher
    from wordsight.web.guards import check_access
    from wordsight.web.reviews import Reviews

    check_access(host, token)
    if image_root and not results:
        raise UsageError("--image-root is for the images of RESULTS, and none was given")
    reviews = Reviews(Corrections(corrections), max_rows)
    with server.listen(host, port) as listener:
        batcher = Batcher(Wordsight(**options))
        address = server.address_of(listener)
        if results:  # a review needs no model, so they load when something is first asked
            review = reviews.open_file(results, image_root).review
            address += f"/review/{review.run}"
            if review.unmatched:
                log.warning("%s", review.unmatched_note)
        else:
            log.info("Loading the models.")
            server.load_models(batcher)
        log.info("Corrections are saved in %s.", reviews.corrections.path)
        log.info("Ready at %s", address)
        server.run_server(make_app(batcher, reviews, token), listener)
