"""Fetch the words that a sure answer did without, for someone who wants to see them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wordsight.jobs.engine import Engine
from wordsight.reason.ranking import LLM
from wordsight.records import ImageSource, Item, Result


def lacks_words(result: Result) -> bool:
    is_skipped = any(each.scorer == LLM and each.skipped for each in result.trace.opinions)
    return is_skipped and not result.trace.observations


def with_words(result: Result, engine: Engine, images: Sequence[ImageSource] = ()) -> Result:
    """The answer stays as it is. `images` stand in for those that have no path."""
    trace = result.trace
    if trace.variables:
        parts = {name: with_words(each, engine, images) for name, each in trace.variables.items()}
        return replace(result, trace=replace(trace, variables=parts))
    sources = images or [Path(each.path) for each in trace.images if each.path]
    if not (lacks_words(result) and sources):
        return result
    left, right, *_ = *sources, None
    (seen,) = engine.describing(reads_text=False)([Item(result.id, left, right)])
    if [each.sha256 for each in seen.trace.images] != [each.sha256 for each in trace.images]:
        return result  # the file has gone or changed
    calls = trace.calls + seen.trace.calls
    return replace(result, trace=replace(trace, observations=seen.trace.observations, calls=calls))
