"""What a span's place and look say of its being the answer, before any model reads the page."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal

import numpy as np

from wordsight.models.cached import embed_cached
from wordsight.models.protocols import Embedder
from wordsight.observe.layout import Cell
from wordsight.reason.reading import questions
from wordsight.reason.reading.figures import parts_in_sums, sums, ticks, with_labels
from wordsight.reason.reading.spans import Page, Span, bare
from wordsight.records import AnswerType, Item

Clues = dict[str, float]

_LETTERS = re.compile(r"[^\W\d_]{2,}")
_NEARLY = 0.7
_ROUNDING = 0.02


def caption(span: Span, page: Page) -> str:
    """The words before a span in its row, or else those over it."""
    above = page.column(span.cell)[0][:1]
    over = [c for c in above if span.cell.y - c.y < 3 * span.cell.line.height]
    return _before(span, page) or _words(" ".join(cell.text for cell in over))


def span_clues(
    spans: Sequence[Span], page: Page, item: Item, kind: AnswerType, embedder: Embedder
) -> list[Clues]:
    if not spans:
        return []
    is_text = kind == "text"
    # A value is named by the words after it, such as its unit; a phrase by its own.
    own = [_words(span.printed) if is_text else _after(span) for span in spans]
    texts = [*(caption(span, page) for span in spans), *own]
    vectors = embed_cached(embedder, [item.question, *texts])
    cosines = (vectors[1:] @ vectors[0] * np.array(list(map(bool, texts)))).reshape(2, -1)
    repeats = Counter(span.value for span in spans)
    question = item.question
    figures = _figures(spans, page, kind, question, cosines[0])
    return [
        {
            "caption": float(of_caption),
            "meaning": float(of_own),
            "repeats": math.log(repeats[span.value]),
            **_naming(span, page, _terms(question)),
            **_look(span, page, question),
            **of_figures,
        }
        for span, of_figures, of_caption, of_own in zip(spans, figures, *cosines, strict=True)
    ]


def total_clues(page: Page, question: str) -> dict[str, Clues]:
    """By number, wherever it is printed: whether it could be the total that was asked for."""
    numbers, asked = page.spans("number", None), questions.content_words(question)
    named = [
        each
        for each in numbers
        if _holds(_before(each, page), asked) and each.cell.text[each.pieces[0].end :][:1] != "%"
    ]
    found: dict[str, Clues] = {each.value: {} for each in numbers}
    for each in named:
        found[each.value]["named"] = True
    if questions.asks_for_total(question):
        totals = [each for each in named if _holds(_before(each, page), {"total", "sum"})] or named
        named = [each for each in totals if "." in each.value] or totals
        for each in totals:
            found[each.value]["total_is_named"] = True
        largest = max((abs(float(each.value)) for each in named), default=math.inf)
        parts = parts_in_sums(numbers)
        for value, clues in found.items():
            clues |= {f"total_is_{part}": True for part in parts.get(value, ())}
            clues["total_is_largest"] = math.isclose(abs(float(value)), largest, rel_tol=_ROUNDING)
        for each in [s for s in named if found[s.value]["total_is_largest"]][-1:]:
            found[each.value]["total_is_last"] = True
    return found


def cut_clues(span: Span, page: Page) -> Clues:
    """Whether the line before or after a phrase looks like more of it."""
    first, last = span.cell, span.pieces[-1].cell
    chain = next((each for each in page.chains if first in each and last in each), [])
    if not chain or re.search(r"[\d:]", span.printed):
        return {}

    def is_alike(cells: Sequence[Cell]) -> bool:
        texts = [cell.text for cell in cells if not re.search(r"\d\d|:", cell.text)]
        return any(len(text) > 4 and text.isupper() == span.printed.isupper() for text in texts)

    return {
        "cut_before": is_alike(chain[: chain.index(first)][-1:]),
        "cut_after": is_alike(chain[chain.index(last) + 1 :][:1]),
    }


def _figures(
    spans: Sequence[Span], page: Page, kind: AnswerType, question: str, fits: Iterable[float]
) -> list[Clues]:
    """How each span stands among the page's numbers. `fits` are those of the spans' captions."""
    numbers = page.spans("number", None)
    axes = ticks(numbers, page)
    figures = [each for each in numbers if each.cell not in axes]
    extreme: list[Cell] = []
    if figures and (sign := questions.extreme_sign(question)):
        plotted = [each for each in figures if len(each.cell.text.split()) <= 3] or figures
        extreme = with_labels(max(plotted, key=lambda s: sign * float(s.value)), page)
    if kind != "number":
        cells = {each.cell for each in figures}
        labels = {s for s in spans if s.cell not in cells or _LETTERS.search(s.printed)}
        return [{"extreme": s.cell in extreme and s in labels} for s in spans]
    # Of several figures with much the same caption, the last or the largest sums the others up.
    scored = list(zip(spans, fits, strict=True))
    least = max(fit for _, fit in scored) * _NEARLY
    rivals = [span for span, fit in scored if fit >= least > 0]
    alike = set(rivals)
    largest, added = max((float(s.value) for s in rivals), default=None), sums(numbers)
    return [
        {
            "tick": span.cell in axes,
            "extreme": span.cell in extreme[:1],
            "rival": span in alike,
            "largest": float(span.value) == largest,
            "last": span in rivals[-1:],
            "sum": Decimal(span.value) in added,
        }
        for span in spans
    ]


def _naming(span: Span, page: Page, asked: set[str]) -> Clues:
    """How far the question names the span's row or column, as of a table or a chart."""

    def named(*texts: str) -> float:
        shares = (len(terms & asked) / len(terms) for text in texts if (terms := _terms(text)))
        return max(shares, default=0.0) ** 2

    row = page.rows[page.row_of[span.cell]]
    cell, start, _ = span.pieces[0]
    beside = [*(other.text for other in row[: row.index(cell)]), cell.text[:start]]
    above, below = page.column(cell)
    ends = [] if _before(span, page) else above[:1] + below[:2]
    return {
        "row_named": named(*beside),
        "column_named": named(*(each.text for each in ends)),
        "in_question": named(span.printed),
    }


def _look(span: Span, page: Page, question: str) -> Clues:
    text, cell = span.printed, span.cell
    is_page = not page.is_sparse
    cells = [piece.cell for piece in span.pieces]
    is_whole = bare(text) == bare("".join(each.text for each in cells))
    early = -math.log1p(page.row_of[cell]) * is_page
    digits = sum(map(str.isdigit, text)) / len(text)
    return {
        "size": min(math.log(cell.line.height / page.usual_height), 1),
        "early": early,
        "early_name": early * questions.asks_for_name(question),
        "code": questions.asks_for_code(question) * (digits > 0.2),
        "share": questions.is_about_print(question) * len(text) / page.characters,
        "legible": math.log(max(span.legibility, 0.05)),
        "length": math.log(len(text)),
        "tiny": len(bare(text)) < 3,
        "lines": min(len(cells) - 1, 3),
        "digits": digits,
        "fraction": bool(re.search(r"\d[.,]\d", text)),
        "zero": not span.value.strip("0."),
        "glued": _is_glued(span),
        "aside": bool(re.search(r"\d[^()]*\)$|:", text)),
        "whole": is_whole,
        "whole_sign": is_whole and not is_page and cells in page.chains,
    }


def _holds(caption: str, words: set[str]) -> bool:
    """OCR and German both join words."""
    return bool(words & _terms(caption)) or any(len(w) > 4 and w in caption for w in words)


def _is_glued(span: Span) -> bool:
    cell, start, end = span.pieces[0]
    touching = cell.text[max(start - 1, 0) : start] + cell.text[end : end + 1]
    if re.fullmatch(r"\d+[.,]\d\d", span.printed):  # letters on an amount are its currency
        return "%" in touching
    return bool(re.search(r"[\w/%-]", touching))


def _before(span: Span, page: Page) -> str:
    cell, start, _ = span.pieces[0]
    row = page.rows[page.row_of[cell]]
    words = _words(cell.text[:start])
    for other in reversed(row[: row.index(cell)]):
        if len(words) > 3:  # no more than a unit or a currency
            break
        words = f"{_words(other.text)} {words}".strip()
    return words


def _after(span: Span) -> str:
    cell, _, end = span.pieces[-1]
    return _words(re.split(r"\d", cell.text[end:])[0])


def _words(text: str) -> str:
    return " ".join(_LETTERS.findall(text.casefold())[-6:])


def _terms(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
