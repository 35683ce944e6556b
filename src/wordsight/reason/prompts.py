"""What the models are asked, and how a prompt is made to fit."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from wordsight.cases import Case
from wordsight.errors import RowError
from wordsight.models.protocols import LanguageModel
from wordsight.records import Candidate, Item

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
        case.cuts.append(
            f"the vision model read the text's first {VISION_TEXT_CHARACTERS} characters"
        )
    lead = f"Text: {text[:VISION_TEXT_CHARACTERS]}\n" if text else ""
    if item.choices and len(options := _options(item)) <= VISION_TEXT_CHARACTERS:
        return f"{lead}{_question(item)}\nOptions: {options}."
    return f"{lead}{_question(item)} Give a very brief answer."


def llm_prompt(case: Case, llm: LanguageModel, candidates: Sequence[Candidate] = ()) -> str:
    """Within the model's limit: examples go first, then evidence, and never the question."""

    def written(shots: int, characters: int | None = None, options: bool = True) -> str:
        # The most similar example stands last, next to the question.
        solved = [
            f"{_block(example.case, None, options)} {flatten(example.record.answer)}"
            for example in reversed(case.examples[:shots])
        ]
        instruction = [READER_INSTRUCTION] if candidates and not case.item.choices else []
        return "\n\n".join([*instruction, *solved, _block(case, characters, options, candidates)])

    def too_long(prompt: str) -> bool:
        return llm.count_tokens(prompt) > llm.prompt_limit

    _note_lost_characters(case, llm)
    if not too_long(prompt := written(len(case.examples))):
        return prompt
    # Options are scored one by one, so a list too long for any prompt need not be in it.
    options = llm.hosted or not too_long(written(0, 100))
    if case.item.choices and not options:
        case.cuts.append("the options were scored without being listed in the prompt")
    shots = len(case.examples)
    while shots and too_long(written(shots, None, options)):
        shots -= 1
    if dropped := case.examples[shots:]:
        case.cuts.append(f"{len(dropped)} of {len(case.examples)} examples were dropped to fit")
        del case.examples[shots:]
    if not too_long(prompt := written(shots, None, options)):
        return prompt
    longest = max(map(len, [case.item.text, *case.words()]))
    kept = bisect_left(range(longest), True, key=lambda n: too_long(written(0, n, options))) - 1
    if kept < 0:
        raise RowError(
            f"the question alone is past {llm.name}'s limit of {llm.prompt_limit} tokens"
        )
    case.cuts.append(f"text and descriptions were cut to {kept:,} characters each to fit")
    return written(0, kept, options)


def _block(
    case: Case, characters: int | None, options: bool, candidates: Sequence[Candidate] = ()
) -> str:
    item, words = case.item, case.words()
    names = ["Left image context", "Right image context"] if len(words) == 2 else ["Context"]
    evidence = [*zip(names, words, strict=False), ("Text", item.text)]
    lines = [f"{name}: {flatten(text)[:characters]}" for name, text in evidence if text.strip()]
    if candidates:
        listed = "; ".join(f"{flatten(c.text)}({c.confidence:.2f})" for c in candidates)
        lines.append(f"Candidates: {listed}")
    if not item.choices:
        return "\n".join([*lines, f"Question: {_question(item)} Short answer:"])
    listing = [f"Options: {_options(item)}"] if options else []
    return "\n".join([*lines, f"Question: {_question(item)}", *listing, "Answer:"])


def _question(item: Item) -> str:
    return " ".join(item.question.split()) or DEFAULT_QUESTION


def _options(item: Item) -> str:
    separator = "; " if any("," in choice for choice in item.choices) else ", "
    return separator.join(map(flatten, item.choices))


def _note_lost_characters(case: Case, llm: LanguageModel) -> None:
    text = " ".join([case.item.question, case.item.text, *case.words(), *case.item.choices])
    kept = set(llm.readable(text))
    if lost := [each for each in dict.fromkeys(text) if each not in kept and not each.isspace()]:
        case.cuts.append(f"{llm.name} cannot read these characters: {''.join(lost[:50])}")
