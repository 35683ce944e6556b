"""The calls of `Wordsight` that work on saved files, and so need no settings."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from wordsight.jobs.labels import typed_list
from wordsight.jobs.options import AnyPath, Outputs, as_path, as_paths, table_options
from wordsight.jobs.rows import AnyRows
from wordsight.records import Result
from wordsight.report import REPORT_ROWS
from wordsight.settings.rewriting import BUILT_IN_PARSER

if TYPE_CHECKING:
    from wordsight.summary.figures import VariableSummary

Results: TypeAlias = AnyPath | Iterable[Result]
YourAnswers: TypeAlias = AnyPath | Literal[False] | None  # None: corrections.csv, if it exists


class FileCalls:
    @staticmethod
    def score(
        benchmark: str,
        data: AnyPath,
        predictions: AnyPath,
        *,
        split: str | None = None,
        half: str | None = None,
        limit: int | None = None,
    ) -> dict[str, Any]:
        """Score a file of predictions by a benchmark's rules."""
        from wordsight.evaluation.datasets.catalogue import load
        from wordsight.evaluation.predictions import score_file

        return score_file(load(benchmark, as_path(data), split, half, limit), as_path(predictions))

    @staticmethod
    def compare(
        results: Iterable[AnyPath], *, metric: str = "score", pool: bool = False
    ) -> dict[str, Any]:
        """Compare saved runs with the first of them."""
        from wordsight.evaluation.comparison import compare, compare_pooled
        from wordsight.evaluation.saved import read_runs

        return (compare_pooled if pool else compare)(read_runs(as_paths(results)), metric)

    @staticmethod
    def summarise(
        results: Results, corrections: YourAnswers = None, codes: str | Sequence[str] = ()
    ) -> "list[VariableSummary]":
        """Each variable's counts and shares, corrected where a random sample is coded."""
        from wordsight.review.opening import open_review
        from wordsight.summary import summarise

        review = open_review(_if_path(results), _if_path(corrections))
        return summarise(review, [codes] if isinstance(codes, str) else codes)

    @staticmethod
    def export(
        results: Results,
        output: Outputs = None,
        *,
        folders: AnyPath | None = None,
        label_studio: AnyPath | None = None,
        xmp: bool = False,
        skip_doubtful: bool = False,
        corrections: YourAnswers = None,
        image_root: AnyPath | None = None,
        overwrite: bool = False,
    ) -> dict[str, int]:
        """Save labels for other tools. Gives the number of rows, copies, tasks or sidecars."""
        from wordsight.export import Targets, export
        from wordsight.review.opening import USUAL_TABLE, open_review

        source, table = _if_path(results), _if_path(corrections)
        targets = Targets(as_paths(output), _if_path(folders), _if_path(label_studio), xmp)
        targets.check([p for p in (source, table, USUAL_TABLE) if isinstance(p, Path)], overwrite)
        return export(open_review(source, table, _if_path(image_root)), targets, skip_doubtful)

    @staticmethod
    def report(
        results: AnyPath,
        output: AnyPath | None = None,
        *,
        corrections: YourAnswers = None,
        columns: str | Sequence[str] = (),
        image_root: AnyPath | None = None,
        max_rows: int = REPORT_ROWS,
        overwrite: bool = False,
    ) -> Path:
        """Write one web page that works offline, and give its path."""
        from wordsight.report.page import write_report

        source = as_path(results)
        page = as_path(output) if output else source.parent / f"{source.stem}.html"
        shown = typed_list(columns) if isinstance(columns, str) else columns
        table, root = _if_path(corrections), _if_path(image_root)
        write_report(source, page, max_rows, table, shown, root, overwrite)
        return page

    @staticmethod
    def train_fluency(
        rows: AnyRows,
        output: AnyPath,
        *,
        rq_parser: str = BUILT_IN_PARSER,
        epochs: int = 10,
        seed: int = 0,
        overwrite: bool = False,
        **table: Any,
    ) -> tuple[int, float]:
        """Train a model for `rq_fluency`. Gives the number of questions, and its perplexity."""
        from wordsight.jobs.fluency import train

        file = as_path(output)
        return train(rows, table_options(table), file, rq_parser, epochs, seed, overwrite)


def _if_path(given: Any) -> Any:
    return as_path(given) if isinstance(given, str | os.PathLike) else given
