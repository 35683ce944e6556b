"""One set of templates draws a result in the report, the web app and a notebook."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from wordsight.files.results import one_per_question
from wordsight.records import Result, Rewrite
from wordsight.render.plain import ABSENT, printable
from wordsight.render.thumbnails import Figure, ImageFinder, figures

STATIC = Path(__file__).with_name("static")
CANDIDATES_SHOWN = 10
UNLIKELY, FEWEST_SHOWN = 0.01, 3  # a card that is only read leaves out its unlikely candidates
SCORER_NAMES = {
    "vision": "Vision model",
    "vision letters": "Vision, by letter",
    "llm": "Language model",
    "votes": "Your examples",
    "collection": "Similar photos",
}

Mode = Literal["read", "ask"]  # which controls the card has


@dataclass(frozen=True)
class Verdict:
    """What is known of an answer from outside its run."""

    source: Literal["reviewer", "learned"] | None = None  # where it is no longer the model's
    model_answer: str | None = None
    right_answer: str | None = None  # of a labelled run
    correct: bool | None = None  # whether the model's answer was


def notebook_card(result: Result) -> str:
    shown = figures(ImageFinder().find(result))
    cards = "".join(card(each, shown) for each in one_per_question([result]))
    return f"<style>{asset('card.css')}</style>{cards}"


def card(
    result: Result,
    shown: Sequence[Figure] = (),
    mode: Mode = "read",
    verdict: Verdict | None = None,
    struck: Sequence[str] = (),
) -> Markup:
    likely = sum((each.confidence or 0.0) >= UNLIKELY for each in result.candidates)
    most = CANDIDATES_SHOWN if mode == "ask" else min(max(likely, FEWEST_SHOWN), CANDIDATES_SHOWN)
    return draw(
        "card.html",
        result=result,
        figures=shown,
        mode=mode,
        verdict=verdict or Verdict(),
        struck=struck,
        limit=most,
    )


def draw(template: str, **values: Any) -> Markup:
    return Markup(templates().get_template(template).render(values))


@cache
def asset(name: str) -> Markup:
    return Markup((STATIC / name).read_text(encoding="utf-8"))


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= {
        "percent": _percent,
        "pieces": _pieces,
        "origin": lambda seen: f"{seen.kind} by {seen.model or 'you'}",
        "probability": lambda logprob: None if logprob is None else math.exp(min(logprob, 0)),
        "scorer": lambda name: SCORER_NAMES.get(name, name.capitalize()),
        "thousands": "{:,}".format,
    }
    environment.globals |= {"asset": asset, "absent": ABSENT}
    return environment


def _percent(share: float | None) -> str:
    """Never rounds a doubt away, in either direction."""
    if share is None:
        return ""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _pieces(rewrite: Rewrite) -> Iterator[tuple[str, bool]]:
    """The text in order, each piece with whether it was put in."""
    done = 0
    for start, end in sorted(rewrite.spans):
        start = max(start, done)
        if end > start:
            yield from ((rewrite.text[done:start], False), (rewrite.text[start:end], True))
            done = end
    yield rewrite.text[done:], False
