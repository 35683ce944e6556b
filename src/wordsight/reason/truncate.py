"""Make a prompt fit its model: examples go first, then evidence, and never the question."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import TypeAlias

from wordsight.cases import Case, Solved
from wordsight.errors import RowError
from wordsight.models.protocols import LanguageModel

# Writes a prompt with these examples, and with each piece of evidence cut to so many characters.
Writer: TypeAlias = Callable[[Sequence[Solved], int | None], str]

_EMOJI_STYLES = "\ufe0e\ufe0f"
_NAMED_CHARACTERS = 8


def fitted(
    case: Case, llm: LanguageModel, write: Writer, examples: Sequence[Solved] | None = None
) -> str:
    """`examples` are best first; by default the case's own. Cut evidence gets a warning."""
    examples = case.examples if examples is None else examples

    def too_long(shots: int, characters: int | None = None) -> bool:
        return llm.count_tokens(write(examples[:shots], characters)) > llm.prompt_limit

    _note_lost_characters(case, llm)
    if not too_long(len(examples)):
        return write(examples, None)
    shots = bisect_left(range(len(examples)), True, key=too_long) - 1
    if examples:
        dropped = len(examples) - max(shots, 0)
        case.cuts.append(f"the last {dropped} of {len(examples)} examples were dropped to fit")
    if shots >= 0:
        return write(examples[:shots], None)
    longest = max(map(len, [case.item.text, *case.words()]))
    kept = bisect_left(range(longest), True, key=lambda characters: too_long(0, characters)) - 1
    if kept < 0:
        limit = f"{llm.name}'s limit of {llm.prompt_limit} tokens"
        raise RowError(f"the question and its options alone are past {limit}")
    case.cuts.append(f"text and descriptions were cut to {kept:,} characters each to fit")
    case.warnings.append(f"The text or description was cut to fit {llm.name}.")
    return write([], kept)


def _note_lost_characters(case: Case, llm: LanguageModel) -> None:
    text = " ".join([case.item.question, case.item.text, *case.words(), *case.item.choices])
    kept = set(llm.readable(text))
    if lost := [each for each in dict.fromkeys(text) if each not in kept and not each.isspace()]:
        case.cuts.append(f"{llm.name} cannot read these characters: {''.join(lost[:50])}")
    # Joiners, direction marks and emoji styles are not seen by a person either.
    if visible := [each for each in lost if each.isprintable() and each not in _EMOJI_STYLES]:
        shown = " ".join(visible[:_NAMED_CHARACTERS]) + " ..." * (len(visible) > _NAMED_CHARACTERS)
        case.warnings.append(f"{llm.name} cannot read some of the characters: {shown}")
