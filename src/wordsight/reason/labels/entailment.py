"""True or false is put to the LLM as entailment, a task that instruction tuning has drilled."""

import re
from collections.abc import Sequence

from wordsight.cases import Case, Solved
from wordsight.models.protocols import LanguageModel
from wordsight.reason.prompts import flatten
from wordsight.reason.spelling import plain_label
from wordsight.reason.truncate import fitted
from wordsight.records import Item

VERDICTS = {"true": "yes", "false": "no"}
# The middle option is never scored. It takes up the doubt that would otherwise count as "no".
_QUESTION = (
    "Does the premise entail the hypothesis?\nOptions:\n- yes\n- it is not possible to tell\n- no"
)
# Descriptions leave much out, so the LLM says "no" too often, and too firmly. Both figures are
# from a logistic regression on 400 NLVR2 training claims.
LEAN_TO_TRUE = 0.87
FIRMNESS = 0.6
_ABOUT_THE_TEXT = re.compile(r"\b(text|statement|sentence|claim) (is )?true\b", re.IGNORECASE)


def is_claim(case: Case) -> bool:
    item = case.item
    is_verdict = sorted(map(plain_label, item.choices)) == sorted(VERDICTS)
    return bool(is_verdict and case.words() and _claim(item) and not item.definitions)


def claim_prompt(case: Case, llm: LanguageModel) -> str:
    def write(examples: Sequence[Solved], characters: int | None) -> str:
        solved = [
            f"{_block(each.case, None)}\nAnswer: {VERDICTS[plain_label(each.record.answer)]}"
            for each in reversed(examples)
        ]
        return "\n\n".join([*solved, _block(case, characters) + "\nAnswer:" * bool(solved)])

    case.examples = [
        each
        for each in case.examples
        if plain_label(each.record.answer) in VERDICTS and _claim(each.case.item)
    ]
    return fitted(case, llm, write)


def corrected(label: str, logprob: float) -> float:
    return FIRMNESS * (logprob + LEAN_TO_TRUE * (plain_label(label) == "true"))


def _claim(item: Item) -> str:
    """The text, unless the question asks something else of it; or a statement as question."""
    if item.text:
        return item.text if not item.question or _ABOUT_THE_TEXT.search(item.question) else ""
    return "" if item.question.rstrip().endswith("?") else item.question


def _block(case: Case, characters: int | None) -> str:
    words = case.words()
    names = ["left image", "right image"] if len(words) == 2 else ["image"]
    premise = " ".join(
        f"The {name} shows {flatten(text)[:characters].rstrip('.')}."
        for name, text in zip(names, words, strict=False)
    )
    claim = flatten(_claim(case.item))[: characters if case.item.text else None]
    return f"Premise: {premise}\nHypothesis: {claim}\n{_QUESTION}"
