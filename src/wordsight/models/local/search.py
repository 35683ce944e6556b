"""Beam search and the scoring of given replies, as one walk down the tree of their tokens.

A partial reply that several beams or options have in common is computed once, and a prompt
leaves the batch as soon as nothing more is wanted of it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wordsight.models.local.decoding import Decoding
from wordsight.models.local.vocabulary import Frame, Tokens

# A beam this far behind the leader can no longer matter to a choice.
BEAM_MARGIN = math.log(1000)
SURE = math.log(0.2)
# An empty reply is no answer, so the first step looks past the tokens that would end it.
_SPARE_FIRST_TOKENS = 4

Scored = tuple[float, Tokens]


@dataclass
class Search:
    """What is wanted of one prompt, and what has been found."""

    width: int
    max_tokens: int
    options: Sequence[Tokens]
    spare_tokens: int = 0
    beams: list[Scored] = field(init=False)
    finished: dict[Tokens, float] = field(init=False, default_factory=dict)
    scores: list[float] = field(init=False)

    def __post_init__(self) -> None:
        self.beams = [(0.0, ())] if self.width else []
        self.scores = [0.0] * len(self.options)

    def replies(self) -> list[Scored]:
        found = [(logprob, tokens) for tokens, logprob in self.finished.items()]
        return sorted(found, reverse=True)[: self.width]

    def open_replies(self, length: int) -> dict[Tokens, None]:
        """The partial replies of this length whose next token is still of interest."""
        wanted = [option[:length] for option in self.options if len(option) >= length]
        return dict.fromkeys([tokens for _, tokens in self.beams] + wanted)

    def keep_best(self, extensions: list[Scored], stops: frozenset[int]) -> None:
        ranked = sorted(extensions + self.replies(), reverse=True)[: self.width]
        self.beams = []
        for logprob, tokens in ranked:
            if tokens in self.finished or logprob < ranked[0][0] - BEAM_MARGIN:
                continue
            if tokens[-1] in stops:
                self.finished.setdefault(tokens[:-1], logprob)
            elif len(tokens) >= self.max_tokens + self.spare_tokens * (logprob > SURE):
                self.finished[tokens] = logprob
            else:
                self.beams.append((logprob, tokens))


Rows = dict[tuple[int, Tokens], int]


def walk(decoding: Decoding, searches: Sequence[Search], frame: Frame) -> None:
    """Complete the searches; search i belongs to row i of `decoding`."""
    rows: Rows = {(i, ()): i for i in range(len(searches))}
    stops = frozenset(frame.stops)
    length = 0
    while True:
        _score_options(decoding, searches, rows, length, frame.endings)
        _extend_beams(decoding, searches, rows, length, stops)
        length += 1
        nodes = [(i, t) for i, search in enumerate(searches) for t in search.open_replies(length)]
        if not nodes:
            return
        parents = np.array([rows[i, tokens[:-1]] for i, tokens in nodes])
        decoding.advance(parents, np.array([tokens[-1] for _, tokens in nodes]))
        rows = {node: row for row, node in enumerate(nodes)}


def _score_options(
    decoding: Decoding, searches: Sequence[Search], rows: Rows, length: int, endings: list[int]
) -> None:
    # An option's ending is scored too, or "not" would always beat "not hateful".
    steps = [
        (search, n, rows[i, option[:length]], option[length : length + 1] or endings)
        for i, search in enumerate(searches)
        for n, option in enumerate(search.options)
        if len(option) >= length
    ]
    if not steps:
        return
    counts = np.array([len(tokens) for *_, tokens in steps])
    logprobs = decoding.logprobs(
        np.repeat([row for _, _, row, _ in steps], counts),
        np.array([token for *_, tokens in steps for token in tokens]),
    )
    totals = np.logaddexp.reduceat(logprobs, counts.cumsum() - counts)
    for (search, n, _, _), logprob in zip(steps, totals.tolist(), strict=True):
        search.scores[n] += logprob


def _extend_beams(
    decoding: Decoding, searches: Sequence[Search], rows: Rows, length: int, stops: frozenset[int]
) -> None:
    beam_rows = [rows[i, tokens] for i, search in enumerate(searches) for _, tokens in search.beams]
    if not beam_rows:
        return
    count = max(search.width for search in searches) + (0 if length else _SPARE_FIRST_TOKENS)
    tokens, logprobs = decoding.best(np.array(beam_rows), count)
    best = zip(tokens.tolist(), logprobs.tolist(), strict=True)
    for search in searches:
        extensions = [
            (so_far + logprob, (*reply, token))
            for so_far, reply in search.beams
            for token, logprob in zip(*next(best), strict=True)
            if length or token not in stops
        ]
        search.keep_best(extensions, stops)
