"""`export`: the end of a review."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from wordsight.cli.options import OutputFiles, OverwriteFlag
from wordsight.errors import UsageError
from wordsight.records import Result

log = logging.getLogger(__name__)


def export(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="A .jsonl results file.")],
    output: OutputFiles = None,
    corrections: Annotated[
        Path, typer.Option(metavar="FILE", help="The table that serve saved your answers in.")
    ] = Path("corrections.csv"),
    overwrite: OverwriteFlag = False,
) -> None:
    """Save results with your reviewed answers in place of the models'."""
    from wordsight.files.results import write_results
    from wordsight.review.state import Review
    from wordsight.runs.outputs import check_names

    if not output:
        raise UsageError("say where to save, as in -o checked.csv")
    check_names(output, [], overwrite)
    if {results.resolve(), corrections.resolve()} & set(map(Path.resolve, output)):
        raise UsageError("the results and the corrections are never replaced: name another file")
    if not overwrite and (taken := next(filter(Path.exists, output), None)):
        raise UsageError(f"{taken} exists: name another file, or add --overwrite")
    if not corrections.is_file():
        raise UsageError(f"there is no file {corrections}: name your table with --corrections")

    def counting(rows: Iterable[Result]) -> Iterator[Result]:
        for row in rows:
            counts[row.columns["reviewed"]] += 1
            yield row
        if counts["no"] == counts.total():
            raise UsageError(f"no answer in {corrections} is about a row of {results}")

    counts: Counter[str] = Counter()
    review = Review.open(results, corrections)
    write_results(output, counting(row.result for row in review.rows()))
    reviewed = f"{counts.total() - counts['no']:,} of {counts.total():,}"
    log.info("Wrote %s, with your answers in %s rows.", ", ".join(map(str, output)), reviewed)
