"""What the models are asked."""

import re
from collections.abc import Mapping, Sequence
from string import ascii_uppercase

from wordsight.cases import Case, Solved
from wordsight.errors import RowError
from wordsight.files.templates import Template, load_template
from wordsight.models.protocols import LanguageModel, Request
from wordsight.reason.spelling import plain_label, spoken
from wordsight.reason.truncate import fitted
from wordsight.records import Candidate, Item
from wordsight.settings import Settings

ANSWER_TOKENS = 10
SPARE_TOKENS = 30
READER_INSTRUCTION = (
    "Answer the question about an image in one to three words. The context describes the image. "
    "The candidates come from a small vision model that saw it, each with its confidence. "
    "Give the best candidate, or a better answer of your own."
)
# The vision model is there for the picture; a long text is the LLM's to read.
VISION_TEXT_CHARACTERS = 1000

_FIELD_NAME = re.compile(
    r"\b(answer|candidates|context|hypothesis|options|premise|question|text)\s*:", re.IGNORECASE
)


def flatten(text: str) -> str:
    """Users' words on one line, unable to pose as a field of the template."""
    return _FIELD_NAME.sub(r"\1 -", " ".join(text.split()))


def use_template(cases: Sequence[Case], settings: Settings) -> None:
    template = load_template(settings.template) if settings.template else None
    for case in cases:
        case.template = template


def offered(case: Case, template: Template | None = None) -> dict[str, str]:
    """The choices that are still in the running, each with the word that the models get for it."""
    words = spoken(case.item.choices, template)
    return {p.text: words[p.text] for p in case.proposals if p.text in words} or words


def with_confidence(candidate: Candidate) -> str:
    text, confidence = flatten(candidate.text), candidate.confidence
    return text if confidence is None else f"{text}({confidence:.2f})"


def vision_request(
    case: Case, prompt: str, replies: int = 0, options: tuple[str, ...] = ()
) -> Request:
    return Request(prompt, replies, options, ANSWER_TOKENS, pictures=tuple(case.pictures.values()))


def vision_prompt(case: Case, listed: bool = True) -> str:
    item = case.item
    text = flatten(item.text)
    if len(text) > VISION_TEXT_CHARACTERS:
        case.cuts.append(f"the vision model read {VISION_TEXT_CHARACTERS} characters of the text")
    lead = f"Text: {text[:VISION_TEXT_CHARACTERS]}\n" if text else ""
    words = offered(case) if listed else {}
    if not words or len(options := listed_options(words)) > VISION_TEXT_CHARACTERS:
        return f"{lead}{question_of(item)} Give a very brief answer."
    meanings = "".join(f"{line}\n" for line in _definitions(item, words))
    if len(meanings) > VISION_TEXT_CHARACTERS:
        case.cuts.append("the labels' definitions were too long for the vision model")
        meanings = ""
    if set(words.values()) == {"yes", "no"}:
        return f"{lead}{meanings}{question_of(item)} Answer yes or no."
    return f"{lead}{meanings}{question_of(item)}\nOptions: {options}."


def warn_of_unread_text(cases: Sequence[Case], llm: str) -> None:
    """Where the LLM was not asked, nothing read what the vision model left of a row's text."""
    for case in cases:
        if case.error or not case.item.text or any(call.model == llm for call in case.calls):
            continue
        if case.item.answer_type and not case.calls:  # it was searched, and held no such value
            continue
        if not (case.calls or "embedder" in case.roles):
            case.warnings.append("The text was not read: only the image was.")
        elif len(flatten(case.item.text)) > VISION_TEXT_CHARACTERS:
            case.warnings.append(
                f"Only {VISION_TEXT_CHARACTERS:,} characters of the text were read."
            )


def lettered_prompt(case: Case) -> str | None:
    """The question as in an exam, about the image alone. None where letters cannot serve."""
    words, meanings = offered(case), dict(case.item.definitions)
    if len(words) > len(ascii_uppercase) or any(
        len(w) == 1 and w.isalpha() for w in words.values()
    ):
        return None
    lines = [
        f"{letter}. {flatten(word)}"
        + (f" ({flatten(meanings[label])})" if label in meanings else "")
        for letter, (label, word) in zip(ascii_uppercase, words.items(), strict=False)
    ]
    if len(choices := "\n".join(lines)) > 2 * VISION_TEXT_CHARACTERS:
        return None
    return f"Question: {question_of(case.item)}\nChoices:\n{choices}\nAnswer with the letter."


def llm_prompt(
    case: Case,
    llm: LanguageModel,
    question: str = "",
    candidates: Sequence[Candidate] = (),
    always_list: bool = False,
) -> str:
    """`question` stands in for the item's own."""
    if case.template:
        return _templated(case, llm, case.template, question)
    words = offered(case)
    # Options are scored one by one, so a list that would crowd out the evidence can be left out.
    listed = always_list or llm.count_tokens(listed_options(words)) < llm.prompt_limit * 3 // 4
    if not listed:
        case.cuts.append("the options were scored without being listed in the prompt")

    def solved(example: Solved) -> str:
        own, answer = solution(example, case)
        block = _block(example.case, "", None, own, listed)
        return f"{block} {answer}"

    def write(examples: Sequence[Solved], characters: int | None) -> str:
        instruction = [READER_INSTRUCTION] if candidates and not case.item.choices else []
        if meanings := _definitions(case.item, words):
            instruction.append("\n".join(meanings))
        query = _block(case, question, characters, words, listed, candidates)
        # The most similar example stands last, next to the question.
        return "\n\n".join([*instruction, *map(solved, reversed(examples)), query])

    return fitted(case, llm, write)


def _templated(case: Case, llm: LanguageModel, template: Template, question: str) -> str:
    slots, words = template.slots, offered(case, template)
    if not case.item.choices and (template.words or "labels" in slots):
        raise RowError("the template needs labels, and the row has none")
    evidence = {"text": case.item.text, "image": "".join(case.words())}
    for slot in "text", "image":
        if evidence[slot] and slots.isdisjoint({slot} if slot == "text" else {slot, "left"}):
            case.cuts.append(f"the template has no place for the {slot}")
            case.warnings.append(f"The template has no place for the {slot}.")

    def filled(text: str, each: Case, own: Mapping[str, str], asked: str, most: int | None) -> str:
        sides = [flatten(side)[:most] for side in each.words()]
        left, right, *_ = [*sides, "", ""]
        return text.format(
            image=" ".join(sides),
            left=left,
            right=right,
            text=flatten(each.item.text)[:most],
            question=asked or question_of(each.item),
            labels=listed_options(own),
        )

    def write(examples: Sequence[Solved], characters: int | None) -> str:
        parts = [filled(template.header, case, words, question, characters)]
        for example in reversed(examples):
            own, answer = solution(example, case)
            parts.append(f"{filled(template.query, example.case, own, '', None)} {answer}")
        parts.append(filled(template.query, case, words, question, characters))
        return "\n\n".join(filter(None, parts))

    return fitted(case, llm, write)


def solution(example: Solved, case: Case) -> tuple[dict[str, str], str]:
    """An example's options and answer. One with none of its own takes the case's, if they fit."""
    answer, own = example.record.answer, example.case.item.choices
    is_alike = not own or set(map(plain_label, own)) == set(map(plain_label, case.item.choices))
    words = spoken(case.item.choices, case.template) if is_alike else spoken(own)
    label = next((each for each in words if plain_label(each) == plain_label(answer)), None)
    if label is None:
        return words if own else {}, flatten(answer)
    shown = offered(case, case.template) | {label: words[label]} if is_alike else words
    return shown, flatten(words[label])


def _block(
    case: Case,
    question: str,
    characters: int | None,
    options: Mapping[str, str],
    listed: bool,
    candidates: Sequence[Candidate] = (),
) -> str:
    item, words = case.item, case.words()
    question = question or question_of(item)
    names = ["Left image context", "Right image context"] if len(words) == 2 else ["Context"]
    evidence = [*zip(names, words, strict=False), ("Text", item.text)]
    lines = [f"{name}: {flatten(text)[:characters]}" for name, text in evidence if text.strip()]
    if candidates:
        lines.append(f"Candidates: {'; '.join(map(with_confidence, candidates))}")
    if not options:
        return "\n".join([*lines, f"Question: {question} Short answer:"])
    listing = [f"Options: {listed_options(options)}"] if listed else []
    return "\n".join([*lines, f"Question: {question}", *listing, "Answer:"])


def question_of(item: Item) -> str:
    subject = "post" if item.text else "image"
    return " ".join(item.question.split()) or f"Which label fits this {subject} best?"


def listed_options(words: Mapping[str, str]) -> str:
    separator = "; " if any("," in word for word in words.values()) else ", "
    return separator.join(map(flatten, words.values()))


def _definitions(item: Item, words: Mapping[str, str]) -> list[str]:
    return [
        f'"{flatten(words[label])}" means: {flatten(meaning)}'
        for label, meaning in item.definitions
        if label in words
    ]
