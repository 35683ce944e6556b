"""The docs' pages, with their code blocks and the hidden comments that stand beside those.

Before a block:
    <!-- not run: REASON -->   its wordsight commands are only parsed
    <!-- serves -->            it keeps running, and is the rest of the page's localhost:8000
    <!-- file: PATH -->        it shows this file
After a block:
    <!-- prints: REGEX -->     its standard output has a match
    <!-- check: COMMAND -->    this shell command then succeeds
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]
BEFORE, AFTER = ("not run", "serves", "file"), ("prints", "check")


@dataclass
class Block:
    language: str
    code: str
    place: str
    notes: dict[str, str] = field(default_factory=dict)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def inline_tokens(page):
    return [child for token in tokens(page) for child in token.children or ()]


def blocks(page):
    found, waiting = [], {}
    for token in tokens(page):
        if token.type == "fence":
            place = f"{page.name}:{token.map[0] + 1}"
            found.append(Block(token.info, token.content, place, waiting))
            waiting = {}
        elif comment := token.type == "html_block" and re.match("<!-- (.*) -->", token.content):
            kind, _, value = comment[1].partition(": ")
            assert kind in BEFORE + AFTER, f"{page.name} has an unknown comment: {kind}"
            notes = waiting if kind in BEFORE else found[-1].notes
            assert kind not in notes, f"{page.name} has two of {kind} for one block"
            notes[kind] = value
    return found


def anchors(page):
    """As GitHub makes them."""
    every = tokens(page)
    titles = [every[n + 1].content for n, token in enumerate(every) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
