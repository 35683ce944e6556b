"""Fit the weights of `wordsight.reason.reading`, for `reading.py --fit`."""

import json
import re
from collections import defaultdict
from dataclasses import replace

from wordsight import Wordsight
from wordsight.cases import open_cases
from wordsight.observe.layout import text_of
from wordsight.reason.calibration.conditional_logit import Choice, fit_clues
from wordsight.reason.ranking import LLM, VISION
from wordsight.reason.reading import evidence, scoring
from wordsight.reason.reading.clues import span_clues
from wordsight.reason.reading.step import start

# Further questions about the fitting half's receipts, answered by pattern from the text that was
# read. Without them, whatever marks a total would be taken to mark every number.
FURTHER = [
    ("How much cash was handed over?", "number", r"^cash(?: tendered)?\W+(?:RM)? ?(\d+\.\d\d)$"),
    ("How much change was given?", "number", r"^change\W+(?:RM)?\W*(\d+\.\d\d)$"),
    ("How much is the GST?", "number", r"^(?:total )?GST(?: @6%)?[a-z :$(]*\W*(\d+\.\d\d)$"),
    ("What is the invoice number?", "text", r"^inv(?:oice)?\W+no\W+(\S*\d\S*)"),
    ("What is the phone number?", "text", r"^tel[a-z .:]*(\d[\d -]{7,}\d)"),
]
NOWHERE = [
    ("How big was the tip?", "number"),
    ("What is the flight number?", "text"),
    ("What is the customer's date of birth?", "date"),
    ("What is the speed limit?", "number"),
    ("What is the title of the book?", "text"),
]
MOST_FURTHER = 10  # receipts for each question
WIDE = {"caption": 5, "meaning": 3, "row_named": 3, "column_named": 3, "share": 3}


def fit(asked, is_right) -> None:
    """First the weights that pick the shortlist; then those of the models that score it."""
    context = Wordsight().engine.answering().context

    def readings_of(known):
        return start(open_cases([each.item for each in known], look=True), context)

    totals = [case for case in asked if case.kind == "total"]
    asked = asked + further(totals, readings_of(totals))
    asked += [
        case._replace(item=replace(case.item, answer_type=None))
        for case in asked[::3]
        if case.item.answer_type and case.kind != "absent"
    ]
    pairs, choices = list(zip(asked, readings_of(asked), strict=True)), defaultdict(list)
    for case, reading in pairs:
        spans = reading.page.spans(reading.kind, reading.order)
        if any(right := [is_right(case, span.value) for span in spans]):
            clues = span_clues(
                spans, reading.page, case.item, reading.kind, context.models.embedder
            )
            name = evidence.weights_name(reading.kind, ())
            choices[name].append(Choice(clues, right, [0] * len(spans)))
    write(choices)
    for _, reading in pairs:
        scoring.shortlist(reading, context.models, {})
    for first in range(0, len(pairs), 16):
        scoring.ask_models([reading for _, reading in pairs[first : first + 16]], context.models)
    for case, reading in pairs:
        # Where no span is right, "not there" is the best answer left.
        right = [is_right(case, answer) for answer in reading.shortlist]
        right.append(not any(right))
        for scorers in [(VISION,), (LLM,), (VISION, LLM)] if reading.spans else ():
            others = tuple({VISION, LLM} - set(scorers))
            clues = [
                {
                    name: value
                    for name, value in reading.clues[a].items()
                    if not name.startswith(others)
                }
                for a in reading.answers
            ]
            name = evidence.weights_name(reading.kind, scorers)
            choices[name].append(Choice(clues, right, [0] * len(right)))
    write(choices)


def further(totals, readings):
    found = []
    for question, kind, pattern in FURTHER:
        cases = [
            _asking(case, question, kind, match[1])
            for case, reading in zip(totals, readings, strict=True)
            if (match := re.search(pattern, text_of(reading.page.rows, "\n"), re.I | re.M))
        ]
        found += cases[:MOST_FURTHER]
    return found + [_asking(case, *NOWHERE[n % 5], None) for n, case in enumerate(totals[:20])]


def _asking(case, question, kind, answer):
    item = replace(case.item, question=question, answer_type=kind)
    return case._replace(kind="further", item=item, answer=answer)


def write(choices) -> None:
    fitted = {}
    for name, group in sorted(choices.items()):
        names = sorted({clue for choice in group for clues in choice.clues for clue in clues})
        spreads = {clue: WIDE.get(clue, 3 if clue == "absent" else 1) for clue in names}
        fitted[name] = {clue: round(w, 2) for clue, w in fit_clues(group, spreads).items()}
    lines = [f" {json.dumps(name)}: {json.dumps(each)}" for name, each in fitted.items()]
    kept = json.loads(evidence.WEIGHTS_FILE.read_bytes()).items()
    lines += [f" {json.dumps(name)}: {json.dumps(w)}" for name, w in kept if name not in fitted]
    evidence.WEIGHTS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    evidence.weights.cache_clear()
