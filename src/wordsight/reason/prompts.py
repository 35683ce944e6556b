"""What the models are asked."""

import re
from collections.abc import Sequence

from wordsight.cases import Case, Solved
from wordsight.models.protocols import LanguageModel
from wordsight.reason.fitting import fitted
from wordsight.records import Candidate, Item

ANSWER_TOKENS = 10
DEFAULT_QUESTION = "Which label fits best?"
READER_INSTRUCTION = (
    "Answer the question about an image in one to three words. The context describes the image. "
    "The candidates come from a small vision model that saw it, each with its confidence. "
    "Give the best candidate, or a better answer of your own."
)
# The vision model is there for the picture; a long text is the LLM's to read.
VISION_TEXT_CHARACTERS = 1000

_FIELD_NAME = re.compile(r"\b(answer|candidates|context|options|question|text)\s*:", re.IGNORECASE)


def flatten(text: str) -> str:
    """Users' words on one line, unable to pose as a field of the template."""
    return _FIELD_NAME.sub(r"\1 -", " ".join(text.split()))


def vision_prompt(case: Case) -> str:
    item = case.item
    text = flatten(item.text)
    if len(text) > VISION_TEXT_CHARACTERS:
        case.cuts.append(f"the vision model read {VISION_TEXT_CHARACTERS} characters of the text")
    lead = f"Text: {text[:VISION_TEXT_CHARACTERS]}\n" if text else ""
    if item.choices and len(options := _options(item)) <= VISION_TEXT_CHARACTERS:
        return f"{lead}{_question(item)}\nOptions: {options}."
    return f"{lead}{_question(item)} Give a very brief answer."


def llm_prompt(
    case: Case, llm: LanguageModel, question: str = "", candidates: Sequence[Candidate] = ()
) -> str:
    """`question` stands in for the item's own."""

    def write(examples: Sequence[Solved], characters: int | None) -> str:
        # The most similar example stands last, next to the question.
        solved = [
            f"{_block(example.case, '', None, listed)} {flatten(example.record.answer)}"
            for example in reversed(examples)
        ]
        instruction = [READER_INSTRUCTION] if candidates and not case.item.choices else []
        query = _block(case, question, characters, listed, candidates)
        return "\n\n".join([*instruction, *solved, query])

    # Options are scored one by one, so a list that would crowd out the evidence can be left out.
    listed = llm.hosted or llm.count_tokens(_options(case.item)) < llm.prompt_limit * 3 // 4
    if not listed:
        case.cuts.append("the options were scored without being listed in the prompt")
    return fitted(case, llm, write)


def _block(
    case: Case,
    question: str,
    characters: int | None,
    options: bool,
    candidates: Sequence[Candidate] = (),
) -> str:
    item, words = case.item, case.words()
    question = question or _question(item)
    names = ["Left image context", "Right image context"] if len(words) == 2 else ["Context"]
    evidence = [*zip(names, words, strict=False), ("Text", item.text)]
    lines = [f"{name}: {flatten(text)[:characters]}" for name, text in evidence if text.strip()]
    if candidates:
        listed = "; ".join(f"{flatten(c.text)}({c.confidence:.2f})" for c in candidates)
        lines.append(f"Candidates: {listed}")
    if not item.choices:
        return "\n".join([*lines, f"Question: {question} Short answer:"])
    listing = [f"Options: {_options(item)}"] if options else []
    return "\n".join([*lines, f"Question: {question}", *listing, "Answer:"])


def _question(item: Item) -> str:
    return " ".join(item.question.split()) or DEFAULT_QUESTION


def _options(item: Item) -> str:
    separator = "; " if any("," in choice for choice in item.choices) else ", "
    return separator.join(map(flatten, item.choices))
