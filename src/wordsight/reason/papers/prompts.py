"""The prompts of the published methods, in their authors' wording."""

from collections.abc import Sequence
from dataclasses import dataclass

from wordsight.cases import Case, Solved
from wordsight.models.protocols import LanguageModel
from wordsight.reason.papers.img2prompt import guided_context
from wordsight.reason.prompts import flatten, with_confidence
from wordsight.reason.truncate import fitted
from wordsight.records import Candidate


@dataclass(frozen=True)
class Layout:
    header: str
    block: str  # a solved example and the query look alike
    after_answer: str
    listing: str = ""  # the block's line of candidates, where there are any
    separator: str = "; "


ANSWERING = Layout(
    "Please answer the question according to the contexts.\n",
    "Context: {context}\nQuestion: {question}\n{listing}Answer:",
    "\n\n",
)
CHOOSING = Layout(
    "Please answer the question according to the contexts and candidates.\n",
    ANSWERING.block,
    "\n\n",
    "Candidates: {}\n",
)
PICA = Layout(
    "Please answer the question according to the above context.\n===\n",
    # As Lan et al. ran it; PICa itself has "Q:" and "A:".
    "Context: {context}\n===\nQuestion: {question}\nAnswer:",
    "\n\n===\n",
)
PROPHET = Layout(
    "Please answer the question according to the context and candidate answers. Each candidate "
    "answer is associated with a confidence score within a bracket. The true answer may not be "
    "included in the candidate answers.\n\n",
    "===\nContext: {context}\n===\nQuestion: {question}\n===\n{listing}Answer:",
    "\n\n",
    "Candidates: {}\n===\n",
    ", ",
)
IMG2PROMPT_HEADER = "Please reason the answer of the questions according to the given contexts.\n"


def published_prompt(
    layout: Layout,
    case: Case,
    llm: LanguageModel,
    question: str,
    examples: Sequence[Solved],
    candidates: Sequence[Candidate],
) -> str:
    def block(each: Case, asked: str, listed: Sequence[Candidate], characters: int | None) -> str:
        shown = layout.separator.join(map(with_confidence, listed))
        return layout.block.format(
            context=_context(each, characters),
            question=flatten(asked),
            listing=layout.listing.format(shown) if listed else "",
        )

    def write(shown: Sequence[Solved], characters: int | None) -> str:
        solved = [
            f"{block(e.case, e.record.question, e.case.candidates, None)} "
            f"{flatten(e.record.answer)}{layout.after_answer}"
            for e in shown
        ]
        return "".join([layout.header, *solved, block(case, question, candidates, characters)])

    return fitted(case, llm, write, examples)


def img2prompt_prompt(case: Case, llm: LanguageModel, question: str, captions: int) -> str:
    def write(shown: Sequence[Solved], characters: int | None) -> str:
        # Captions leave with their examples, so that a short prompt still has some of both.
        steps = captions * len(shown) // max(len(case.examples), 1)
        own = _context(case, characters) if case.item.text or not shown else ""
        context = " ".join(filter(None, [own, *guided_context(shown, steps)]))
        pairs = "".join(f"Question:{e.record.question}\nAnswer:{e.record.answer}\n" for e in shown)
        query = f"Question:{flatten(question)}\nAnswer:"
        return f"{IMG2PROMPT_HEADER}Contexts:{context}\n{pairs}{query}"

    return fitted(case, llm, write)


def _context(case: Case, characters: int | None) -> str:
    sides = case.summaries()
    names = ["Left image: ", "Right image: "] if len(sides) == 2 else [""]
    parts = [*zip(names, sides, strict=False), ("It comes with the words: ", case.item.text)]
    return " ".join(f"{name}{flatten(text)[:characters]}." for name, text in parts if text.strip())
