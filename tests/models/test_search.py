import math

import numpy as np
import pytest

from wordsight.models.local.batching import MIN_SHARED_TOKENS, batches, share_prefixes
from wordsight.models.local.decoding import Prefix, Prompt
from wordsight.models.local.search import Search, walk
from wordsight.models.local.vocabulary import Frame

END = 0
FRAME = Frame([], [], [], [], "", "", "", stops=[END], endings=[END], unknown=None, context=99)
# The chance of each next token after a partial reply; any other reply ends for certain.
TREE = {(): {1: 0.5, 2: 0.4, END: 0.1}, (1,): {3: 0.4, 4: 0.35, END: 0.25}}


class TableDecoding:
    def __init__(self, rows, tree=TREE):
        self.rows, self.tree, self.computed = [()] * rows, tree, []

    def _table(self):
        chances = [self.tree.get(row, {END: 1}) for row in self.rows]
        return np.log([[each.get(token, 1e-9) for token in range(9)] for each in chances])

    def best(self, rows, count):
        tokens = np.argsort(-self._table()[rows])[:, :count]
        return tokens, self.logprobs(rows[:, None], tokens)

    def logprobs(self, rows, tokens):
        return self._table()[rows, tokens]

    def advance(self, parents, tokens):
        self.rows = [(*self.rows[p], int(t)) for p, t in zip(parents, tokens, strict=True)]
        self.computed += self.rows


def found(search):
    return [(tokens, round(math.exp(logprob), 3)) for logprob, tokens in search.replies()]


def test_beams_find_what_greedy_misses():
    greedy, beams = Search(1, 5, []), Search(3, 5, [])
    walk(TableDecoding(2), [greedy, beams], FRAME)
    assert found(greedy) == [((1, 3), 0.2)]
    assert found(beams) == [((2,), 0.4), ((1, 3), 0.2), ((1, 4), 0.175)]


def test_options_are_scored_whole_and_share_their_steps_with_beams():
    search, decoding = Search(1, 5, [(1,), (1, 3), (1, 4)]), TableDecoding(1)
    walk(decoding, [search], FRAME)
    assert np.exp(search.scores) == pytest.approx([0.125, 0.2, 0.175])
    assert decoding.computed == [(1,), (1, 3), (1, 4)]


def test_a_reply_is_never_empty_and_stops_at_its_limit():
    search = Search(1, 1, [])
    walk(TableDecoding(1, {(): {END: 0.9, 1: 0.1}}), [search], FRAME)
    assert found(search) == [((1,), 0.1)]


def test_only_a_sure_reply_gets_the_spare_tokens():
    sure, unsure = Search(1, 1, [], spare_tokens=5), Search(1, 1, [], spare_tokens=5)
    walk(TableDecoding(1, {(): {1: 0.9}, (1,): {2: 0.9}}), [sure], FRAME)
    walk(TableDecoding(1, {(): {1: 0.1}, (1,): {2: 0.9}}), [unsure], FRAME)
    assert (found(sure), found(unsure)) == ([((1, 2), 0.81)], [((1,), 0.1)])


def test_long_common_starts_are_shared():
    long = tuple(range(MIN_SHARED_TOKENS))
    prompts = [(*long, 7, 1), (0, 9, 9), (*long, 8), (*long, 8)]
    split = share_prefixes(prompts)
    assert [p.prefix.tokens for p in split] == [long, (0,), long, long]
    assert [p.prefix.tokens + p.tokens for p in split] == prompts


def test_batches_hold_like_lengths_within_the_budget():
    prompts = [Prompt(Prefix(), (1,) * length) for length in (9, 2, 30, 3, 8)]
    assert list(batches(prompts, [1] * 5, budget=19)) == [[1, 3, 4], [0], [2]]
