"""Img2Prompt's examples: answers found in the image's own captions, with questions made for them.

Guo et al., 2023, "From Images to Textual Prompts".
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice

from wordsight.cases import Case, Solved, consult_each, live
from wordsight.models.loading import Models
from wordsight.models.protocols import LanguageModel, Request
from wordsight.models.text.parsers import Parse
from wordsight.reason.answers import capitalised, clean
from wordsight.reason.prompts import flatten
from wordsight.reason.steps import Context
from wordsight.reason.truncate import fitted
from wordsight.records import Item, Observation, UsedExample

MAX_ANSWER_WORDS = 3
MAX_CAPTION_CHARACTERS = 300
QUESTION_TOKENS = 30
WRITER_PROMPT = "Write a question with this answer.\nanswer: {answer}.  context: {context}"
# By the first two letters of the answer's Penn tag. The authors' ungrammatical ones are left out.
TEMPLATES = {
    "NN": ("What item is this in this picture?", "What item is that in this picture?"),
    "VB": (
        "What action is being done in this picture?",
        "Which action is being taken in this picture?",
    ),
    "JJ": ("How to describe one item in this picture?",),
}
_ANSWER_TAGS = (*TEMPLATES, "RB", "CD")
_EMPTY_WORDS = {"is", "are", "be", "being", "has", "have", "'s", "photo", "picture", "image"}


@dataclass
class _Answer:
    tag: str = ""
    captions: list[str] = field(default_factory=list)  # those that hold it


def synthesise(cases: Sequence[Case], context: Context) -> None:
    """Sets each case's `examples`, the answer that most captions hold first."""
    settings, models = context.settings, context.models
    writer = models.aids.question_writer
    tags = _ANSWER_TAGS if writer else tuple(TEMPLATES)
    found = {id(case): _answers(case, tags, settings.guided.pairs, models) for case in cases}
    written = _written(cases, found, writer) if writer else {}
    for case in live(cases):
        if context.pool:
            case.cuts.append("synthetic examples took the place of the given ones")
        for text, answer in found[id(case)].items():
            # Seeded by content, so that a row's prompt does not depend on its place in the run.
            chance = random.Random(repr((settings.seed, case.item.question, text)))
            question = written.get((id(case), text))
            if question := question or chance.choice(TEMPLATES.get(answer.tag, ("",))):
                sources = [Observation("guided", caption) for caption in answer.captions]
                record = UsedExample("synthetic", question, text)
                case.examples.append(Solved(Case(Item(), observations=sources), record))


def guided_context(examples: Sequence[Solved], steps: int) -> list[str]:
    """From the rarest answer to the commonest, and round again, each adds an unused caption."""
    used: list[str] = []
    for example in islice(cycle(reversed(examples)), steps):
        captions = (f"{capitalised(each.text)}." for each in example.case.observations)
        used += islice((caption for caption in captions if caption not in used), 1)
    return used


def _captions(case: Case) -> list[str]:
    guided = [each.text for each in case.observations if each.kind == "guided"]
    texts = map(flatten, guided or case.summaries())
    sentences = [part.rstrip(". ") for text in texts for part in re.split(r"(?<=\w\w\.) ", text)]
    if any(len(sentence) > MAX_CAPTION_CHARACTERS for sentence in sentences):
        case.cuts.append(f"captions were cut to {MAX_CAPTION_CHARACTERS} characters each")
    return list(dict.fromkeys(each[:MAX_CAPTION_CHARACTERS] for each in sentences if each))


def _answers(case: Case, tags: Sequence[str], count: int, models: Models) -> dict[str, _Answer]:
    answers: dict[str, _Answer] = defaultdict(_Answer)
    captions = _captions(case)
    for caption, parse in zip(captions, models.aids.parser.parse(captions), strict=True):
        for text, tag in dict(_mentions(parse)).items():
            if text and tag in tags and text not in _EMPTY_WORDS:
                answers[text].tag = tag
                answers[text].captions.append(caption)
    return dict(sorted(answers.items(), key=lambda pair: -len(pair[1].captions))[:count])


def _mentions(parse: Parse) -> Iterator[tuple[str, str]]:
    for word in parse.words:
        yield clean(word.text), word.tag[:2]
    for phrase in parse.phrases:
        text = clean(phrase.text)
        if phrase.kind == "NP" and " " in text and len(phrase.text.split()) <= MAX_ANSWER_WORDS:
            yield text, "NN"


def _written(
    cases: Sequence[Case], found: dict[int, dict[str, _Answer]], writer: LanguageModel
) -> dict[tuple[int, str], str]:
    """The model's question for each case and answer, written from a caption that holds it."""

    def request(case: Case, answer: str, context: str) -> Request:
        prompt = fitted(
            case,
            writer,
            lambda _, kept: WRITER_PROMPT.format(answer=answer, context=context[:kept]),
            examples=(),
        )
        answers[id(case), prompt] = answer
        return Request(prompt, 1, (), QUESTION_TOKENS)

    def requests(case: Case) -> list[Request]:
        return [request(case, text, each.captions[0]) for text, each in found[id(case)].items()]

    answers: dict[tuple[int, str], str] = {}
    return {
        (id(case), answers[id(case), asked.prompt]): flatten(reply.text)
        for case, asked, completion in consult_each(writer, cases, requests)
        for reply in completion.replies
    }
