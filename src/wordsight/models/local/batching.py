"""Arrange prompts so that little is padded and nothing is computed twice."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from wordsight.models.local.decoding import Prefix, Prompt
from wordsight.models.local.vocabulary import Tokens

# Prompts with unequal prefixes go in different batches, so sharing must be worth a batch.
MIN_SHARED_TOKENS = 128


def share_prefixes(prompts: Sequence[Tokens]) -> list[Prompt]:
    """Split off what prompts have in common: a long start of some, or any start of all."""
    runs: list[tuple[int, list[int]]] = []  # shared length, members
    for i in sorted(range(len(prompts)), key=prompts.__getitem__):
        if runs:
            shared, members = runs[-1]
            shared = min(shared, _common_length([prompts[members[0]], prompts[i]]))
            if shared >= MIN_SHARED_TOKENS:
                runs[-1] = (shared, members)
                members.append(i)
                continue
        runs.append((len(prompts[i]), [i]))
    by_all = _common_length(prompts) if len(prompts) > 1 else 0
    cuts = {i: shared if len(members) > 1 else by_all for shared, members in runs for i in members}
    return [Prompt(Prefix(p[: cuts[i]]), p[cuts[i] :]) for i, p in enumerate(prompts)]


def _common_length(prompts: Sequence[Tokens]) -> int:
    # Each prompt keeps its last token, which the first token of its reply is read from.
    columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
    return sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, columns))


def batches(prompts: Sequence[Prompt], written: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Positions of prompts that are alike in prefix and length, within a budget of tokens."""

    def likeness(i: int) -> tuple[object, ...]:
        prefix = prompts[i].prefix
        return (*_shape(prompts[i]), prefix.pictures, prefix.tokens, len(prompts[i].tokens))

    batch: list[int] = []
    used = 0
    for i in sorted(range(len(prompts)), key=likeness):
        prompt, previous = prompts[i], prompts[batch[-1]] if batch else prompts[i]
        own = len(prompt.tokens) + written[i]
        cost = own + (0 if prompt.prefix == previous.prefix else len(prompt.prefix.tokens))
        if batch and (used + cost > budget or _shape(prompt) != _shape(previous)):
            yield batch
            batch = []
        used = used + cost if batch else own + len(prompt.prefix.tokens)
        batch.append(i)
    if batch:
        yield batch


def _shape(prompt: Prompt) -> tuple[int, Tokens]:
    return len(prompt.prefix.tokens), prompt.reply_start
