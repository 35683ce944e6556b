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
from wordsight.reason.reading.questions import kind_of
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
# The priors' deviations, where not 1: these clues vary little, or decide much.
WIDE = {"caption": 5, "meaning": 3, "row_named": 3, "column_named": 3, "share": 3}
WIDE |= {
    "absent": 3,
    "named": 2,
    "all_text": 8,
    "pointed": 2,
    "heading_named": 2,
    "cut_before": 2,
    "cut_after": 2,
}


def fit(asked, is_right) -> None:
    """First the weights that pick the shortlist, then those that rank it, then those of null."""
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
    asked += [
        case._replace(item=replace(case.item, answer_type="text"))
        for case in asked
        if case.kind in ("street", "sign", "signs") and kind_of(case.item) == "text"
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
    pairs = [(case, reading) for case, reading in pairs if reading.spans]
    for scorers in (VISION,), (LLM,), (VISION, LLM):
        fit_choice([(case, replace(r, scorers=scorers)) for case, r in pairs], is_right)


def fit_choice(pairs, is_right) -> None:
    ranking, absence = defaultdict(list), defaultdict(list)
    for case, reading in pairs:
        unasked = tuple({VISION, LLM} - set(reading.scorers))
        if any(right := [is_right(case, answer) for answer in reading.shortlist]):
            found = (reading.clues[answer].items() for answer in reading.shortlist)
            clues = [
                {name: x for name, x in each if not name.startswith(unasked)} for each in found
            ]
            name = evidence.weights_name(reading.kind, reading.scorers)
            ranking[name].append(Choice(clues, right, [0] * len(right)))
    write(ranking)
    for case, reading in pairs:
        name = evidence.weights_name(evidence.ABSENCE, reading.scorers)
        right = [not case.answer, bool(case.answer)]
        absence[name].append(Choice([reading.absence_clues(), {}], right, [0, 0]))
    write(absence)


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
    fitted = dict(evidence.weights())
    for name, group in choices.items():
        names = sorted({clue for choice in group for clues in choice.clues for clue in clues})
        weights = fit_clues(group, {clue: WIDE.get(clue, 1) for clue in names})
        fitted[name] = {clue: round(w, 2) for clue, w in weights.items() if round(w, 2)}
    lines = [f" {json.dumps(name)}: {json.dumps(fitted[name])}" for name in sorted(fitted)]
    evidence.WEIGHTS_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    evidence.weights.cache_clear()
