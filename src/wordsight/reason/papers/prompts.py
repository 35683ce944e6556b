"""The prompts of the published methods, in their authors' wording."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from wordsight.cases import Case, Solved
from wordsight.reason.papers.img2prompt import guided_context
from wordsight.reason.prompts import flatten, listed_options, question_of, solution, with_confidence
from wordsight.reason.ranking import VISION, rank_by
from wordsight.reason.spelling import spoken
from wordsight.reason.steps import Context
from wordsight.reason.truncate import fitted
from wordsight.records import Candidate

# From a case, the question to ask, the examples to show and the candidates to list.
PromptWriter: TypeAlias = Callable[[Case, Context, str, Sequence[Solved], Sequence[Candidate]], str]


@dataclass(frozen=True)
class Layout:
    header: str
    block: str  # a solved example and the query look alike
    after_answer: str
    listing: str = ""  # the block's line of candidates, where there are any
    separator: str = "; "
    choices: str = "Choices: {}\n"  # its line of choices, likewise
    header_with_choices: str = ""

    def __call__(
        self,
        case: Case,
        context: Context,
        question: str,
        examples: Sequence[Solved],
        candidates: Sequence[Candidate],
    ) -> str:
        def solved(example: Solved) -> str:
            own, answer = solution(example, case) if case.item.choices else ({}, None)
            block = self._block(
                _context(example.case, None),
                question_of(example.case.item) if own else example.record.question,
                vqa_candidates(example.case),
                own,
            )
            return f"{block} {answer or flatten(example.record.answer)}{self.after_answer}"

        def write(shown: Sequence[Solved], characters: int | None) -> str:
            words = spoken(case.item.choices)
            query = self._block(_context(case, characters), question, candidates, words)
            header = (case.item.choices and self.header_with_choices) or self.header
            return "".join([header, *map(solved, shown), query])

        return fitted(case, context.models.llm, write, examples)

    def _block(
        self, context: str, question: str, candidates: Sequence[Candidate], words: dict[str, str]
    ) -> str:
        shown = self.separator.join(map(with_confidence, candidates))
        listing = self.listing.format(shown) if candidates else ""
        listing += self.choices.format(listed_options(words)) if words else ""
        return self.block.format(context=context, question=flatten(question), listing=listing)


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
    "Context: {context}\n===\nQuestion: {question}\n{listing}Answer:",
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
    "Choices: {}\n===\n",
    "Please choose the correct answer in the choices according to the context, the question and "
    "the answer candidates. Each answer candidate is associated with a confidence score within a "
    "bracket. The true answer may not be included in the candidates.\n\n",
)
IMG2PROMPT_HEADER = "Please reason the answer of the questions according to the given contexts.\n"


def img2prompt_prompt(
    case: Case, context: Context, question: str, examples: Sequence[Solved], _: Sequence[Candidate]
) -> str:
    def write(shown: Sequence[Solved], characters: int | None) -> str:
        # Captions leave with their examples, so that a short prompt still has some of both.
        steps = context.settings.guided.pairs * len(shown) // max(len(examples), 1)
        own = _context(case, characters) if case.item.text or not shown else ""
        captions = " ".join(filter(None, [own, *guided_context(shown, steps)]))
        pairs = "".join(f"Question:{e.record.question}\nAnswer:{e.record.answer}\n" for e in shown)
        words = spoken(case.item.choices)
        choices = f"Choices:{listed_options(words)}\n" if words else ""
        query = f"Question:{flatten(question)}\n{choices}Answer:"
        return f"{IMG2PROMPT_HEADER}Contexts:{captions}\n{pairs}{query}"

    return fitted(case, context.models.llm, write, examples)


def vqa_candidates(case: Case) -> list[Candidate]:
    """The vision model's own answers, where it was asked for them."""
    return rank_by(case, VISION)


def _context(case: Case, characters: int | None) -> str:
    sides = case.summaries()
    names = ["Left image: ", "Right image: "] if len(sides) == 2 else [""]
    parts = [*zip(names, sides, strict=False), ("It comes with the words: ", case.item.text)]
    return " ".join(f"{name}{flatten(text)[:characters]}." for name, text in parts if text.strip())
