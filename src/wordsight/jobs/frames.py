"""pandas and Polars frames as rows, and results as a pandas frame. Neither library is required."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Any, Protocol, TypeGuard

from wordsight.errors import UsageError, require
from wordsight.files.results import table_cells
from wordsight.files.tables.values import as_value
from wordsight.records import Result

if TYPE_CHECKING:
    import pandas as pd

CHUNK_ROWS = 1024


class DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...


class FrameCells(dict[str, Any]):
    """A row's passed-through cells, which remember where in which frame they stood."""

    frame: Any = None
    place = 0


def is_frame(given: object) -> TypeGuard[DataFrame]:
    return bool({"DataFrame", "LazyFrame"} & {kind.__name__ for kind in type(given).__mro__})


def snapshot(frame: Any) -> DataFrame:
    """What the frame holds now, so that a column added to it later does not become input."""
    if _is_pandas(frame) and not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise UsageError(f"the frame has two columns named {twice!r}")
    kept: DataFrame = frame.rename(columns=str) if _is_pandas(frame) else frame.lazy().collect()
    return kept


def frame_rows(frame: Any) -> Iterator[dict[str, Any]]:
    """A missing value of any kind is None."""
    if not _is_pandas(frame):
        yield from frame.iter_rows(named=True)
        return
    for start in range(0, len(frame), CHUNK_ROWS):
        chunk = frame.iloc[start : start + CHUNK_ROWS]
        yield from chunk.astype(object).where(chunk.notna(), None).to_dict("records")


def to_pandas(results: Iterable[Result]) -> "pd.DataFrame":
    """The columns of a saved table. Rows that came from a frame keep its index and types."""
    pandas = require("pandas", "pandas")
    by_frame = groupby(results, lambda result: id(getattr(result.columns, "frame", None)))
    parts = [_table(pandas, list(group)) for _, group in by_frame]
    table: pd.DataFrame = pandas.concat(parts) if parts else pandas.DataFrame()
    return table


def _table(pandas: Any, results: list[Result]) -> Any:
    rows = [table_cells(result) | _values(result) for result in results]
    table, first = pandas.DataFrame(rows), results[0]
    for name in _values(first):
        kinds = {_typed_parts(result).get(name, result).trace.answer_type for result in results}
        if len(kinds) == 1 and not any(isinstance(row.get(name), str) for row in rows):
            table[name] = table[name].astype("datetime64[s]" if "date" in kinds else float)
    for name in ("confidence", *(f"{each}_confidence" for each in first.trace.variables)):
        if name in table and first.task == "answer":
            table[name] = table[name].astype(float)  # even if no row has one
    if not isinstance(first.columns, FrameCells):
        return table
    places = [each.columns.place for each in results if isinstance(each.columns, FrameCells)]
    frame = first.columns.frame
    given = frame.iloc[places] if _is_pandas(frame) else frame[places].to_pandas().set_axis(places)
    # The passed-through columns come last, some under new names.
    sources = dict(zip(list(rows[0])[::-1], list(first.columns)[::-1], strict=False))
    sources |= {name: name for name in ("id", "image") if name not in first.columns}
    for name, source in sources.items():
        if source in given:
            table[name] = given[source].reset_index(drop=True)
    return table.set_axis(given.index)


def _typed_parts(row: Result) -> dict[str, Result]:
    """By column."""
    parts = {"answer": row} | {f"{name}_answer": p for name, p in row.trace.variables.items()}
    return {name: p for name, p in parts.items() if p.trace.answer_type in ("number", "date")}


def _values(row: Result) -> dict[str, object]:
    return {name: as_value(p.answer, p.trace.answer_type) for name, p in _typed_parts(row).items()}


def _is_pandas(frame: Any) -> bool:
    return hasattr(frame, "iloc")
