"""Bookkeeping for tree attention: which remembered tokens each row may look at.

Every token's keys and values are written once, to one table. Rows that descend from the same
start form a group, which reads its part of the table once for all of them. So beams and
questions share their prefix without it being recomputed, reordered or stored twice.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordsight.models.local.decoding import Floats, Indices

_HIDDEN = np.float32(-1e9)


def hiding(visible: NDArray[np.bool_]) -> Floats:
    """The attention bias that hides everything else."""
    return np.where(visible, np.float32(0), _HIDDEN)


@dataclass(frozen=True)
class Step:
    inputs: dict[str, NDArray[Any]]  # for `layers.TreeAttention`
    visible: NDArray[np.bool_]  # (groups, new tokens, past and new tokens)
    positions: Indices  # of the new tokens, packed


class Tree:
    def __init__(self, starts: Sequence[Floats], groups: Sequence[int]) -> None:
        """Row i is group i, which begins with the memory `starts[groups[i]]`."""
        length, *shape = starts[0].shape
        # Slot 0 is never visible: it pads, and keeps the graph's inputs from being empty.
        self._memory = np.zeros((1, *shape), np.float32)
        self._used = 1
        np.concatenate(starts, out=self.extend(length * len(starts)))
        slots = 1 + length * np.array(groups)[:, None] + np.arange(length)
        self._columns = np.pad(slots, ((0, 0), (1, 0)))  # for each group, its slots
        self._visible = self._columns > 0  # for each row, over its group's columns
        self._group = np.arange(len(groups))

    def grow(self, parents: Indices, lengths: Indices, groups: Indices | None = None) -> Step:
        """Replace the rows by chains of new tokens. `extend` the memory afterwards.

        `groups` are the groups to lay out, in order; by default those that still have rows.
        """
        chain = np.repeat(np.arange(len(parents)), lengths)
        self._keep_rows(parents)
        groups = np.unique(self._group) if groups is None else groups
        group = np.searchsorted(groups, self._group)[chain]
        counts = np.bincount(group, minlength=len(groups))
        rank = np.empty_like(chain)
        rank[np.argsort(group, kind="stable")] = np.arange(len(chain)) - np.repeat(
            counts.cumsum() - counts, counts
        )
        # Attention for a single token takes another kernel, which rounds differently.
        spread = np.zeros((len(groups), max(2, counts.max())), np.int32)
        spread[group, rank] = np.arange(len(chain))

        owner = chain[spread]
        own_chain = np.tril(owner[:, :, None] == owner[:, None, :])
        visible = np.concatenate([self._visible[owner], own_chain], axis=2)
        last = lengths.cumsum() - 1
        inputs = {
            "memory": self._memory[: self._used],
            "past": self._columns[groups].astype(np.int32),
            "spread": spread,
            "pack": (group * spread.shape[1] + rank).astype(np.int32),
            "last": last.astype(np.int32),
            "bias": hiding(visible[:, None]),
        }
        self._visible = visible[group[last], rank[last]]
        self._columns = np.pad(self._columns, ((0, 0), (0, spread.shape[1])))
        self._columns[groups, -spread.shape[1] :] = self._used + spread
        return Step(inputs, visible, visible.sum(axis=2)[group, rank] - 1)

    def _keep_rows(self, rows: Indices) -> None:
        """Also drops the columns that none of them sees: padding, and beams that have died."""
        self._group, visible = self._group[rows], self._visible[rows]
        seen = np.zeros(self._columns.shape, bool)
        np.logical_or.at(seen, self._group, visible)
        width = max(1, seen.sum(axis=1).max())
        kept = np.argsort(~seen, axis=1, kind="stable")[:, :width]
        self._columns = np.take_along_axis(self._columns, kept, axis=1)
        self._visible = np.take_along_axis(visible, kept[self._group], axis=1)

    def live_groups(self, parents: Indices) -> Indices:
        return np.unique(self._group[parents])

    def extend(self, tokens: int) -> Floats:
        """The slots for the next tokens' keys and values, to be filled in."""
        end = self._used + tokens
        if end > len(self._memory):
            # Untouched pages cost nothing, so ample room saves copying later.
            larger = np.empty((2 * end + 2048, *self._memory.shape[1:]), np.float32)
            larger[: self._used] = self._memory[: self._used]
            self._memory = larger
        self._used = end
        return self._memory[end - tokens : end]
