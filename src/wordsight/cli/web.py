"""The commands that show results in a browser: `report` and `serve`."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from wordsight.cli.options import OverwriteFlag, with_settings
from wordsight.errors import UsageError, require

log = logging.getLogger(__name__)

MAX_ROWS = 10_000

ImageRoot = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER", exists=True, file_okay=False, help="Where the images are, if they moved."
    ),
]
MaxRows = Annotated[
    int, typer.Option(metavar="N", min=1, help="List only this many of the least confident rows.")
]


def report(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="A .jsonl results file.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The page to write. [RESULTS.html]"),
    ] = None,
    image_root: ImageRoot = None,
    max_rows: MaxRows = MAX_ROWS,
    overwrite: OverwriteFlag = False,
) -> None:
    """Write results, and the reasons for them, as one web page that works offline."""
    from wordsight.web.report import write_report

    page = output or results.parent / f"{results.stem}.html"
    listing = write_report(results, page, max_rows, image_root, overwrite)
    if listing.total > max_rows:
        log.warning("Listed the %d least confident of %d rows.", max_rows, listing.total)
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
    max_rows: MaxRows = MAX_ROWS,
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
    table, reviews = Corrections(corrections), Reviews(max_rows)
    opened = reviews.open_file(results, image_root) if results else None
    with server.listen(host, port) as listener:
        log.info("Loading the models.")
        batcher = Batcher(Wordsight(**options))
        server.load_models(batcher)
        address = server.address_of(listener)
        if token:
            log.info("Sign in at %s/?token=TOKEN", address)
        log.info("Corrections are saved in %s.", table.path)
        log.info("Ready at %s%s", address, f"/review/{opened.id}" if opened else "")
        server.run_server(make_app(batcher, table, reviews, token), listener)
