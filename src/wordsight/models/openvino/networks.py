"""Run the converted graphs."""

import json
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordsight.models.local.decoding import Floats, Indices, Prefix, Prompt
from wordsight.models.openvino.compiled import Compiled, release_freed_memory
from wordsight.models.openvino.tree import Step, Tree, hiding

# Sizes of the keys and values that are held, which dominate a run's memory after the weights.
BATCH_BYTES = 180_000_000
PREFIX_BYTES = 200_000_000
MAX_BATCH_TOKENS = 6144
PREFIXES_AT_ONCE = 8  # a graph keeps buffers as large as its largest input needed
# A group's attention costs the square of its tokens, so a prefix with many prompts gets several.
GROUP_PROMPTS = 3


class _TextNetwork:
    def __init__(self, folder: Path) -> None:
        self.shape = json.loads((folder / "shape.json").read_bytes())
        self.embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self.decoder = Compiled(folder / "decoder")
        self.no_memory = np.empty((0, *self.shape["memory"]), np.float32)
        token_bytes = 4 * math.prod(self.no_memory.shape[1:])
        self.token_budget = min(BATCH_BYTES // token_bytes, MAX_BATCH_TOKENS)


class _TreeDecoding(ABC):
    def __init__(self, network: _TextNetwork, tree: Tree) -> None:
        release_freed_memory()
        self._network = network
        self._tree = tree

    def best(self, rows: Indices, count: int) -> tuple[Indices, Floats]:
        if count == 1:
            tokens = np.array([[self._logits[row].argmax()] for row in rows])
        else:
            tokens = np.array([self._logits[row].argpartition(-count)[-count:] for row in rows])
        return tokens, self.logprobs(rows[:, None], tokens)

    def logprobs(self, rows: Indices, tokens: Indices) -> Floats:
        return np.asarray(self._logits[rows, tokens] - self._normaliser[rows, 0])

    def advance(self, parents: Indices, tokens: Indices) -> None:
        self.feed(parents, np.ones_like(parents), self._network.embeddings[tokens])

    def feed(self, parents: Indices, lengths: Indices, embeddings: Floats) -> None:
        """Follow each parent row with a chain of tokens."""
        memory = self.compute(parents, lengths, embeddings)
        np.stack(memory, axis=1, out=self._tree.extend(len(embeddings)))

    def compute(self, parents: Indices, lengths: Indices, embeddings: Floats) -> list[Floats]:
        """The chains' keys and values at each layer, which the tree does not yet hold."""
        step, inputs = self._grow(parents, lengths)
        *memory, self._logits, self._normaliser = self._network.decoder(
            embeddings=embeddings, **step.inputs, **inputs
        )
        return memory

    @abstractmethod
    def _grow(self, parents: Indices, lengths: Indices) -> tuple[Step, dict[str, NDArray[Any]]]:
        """The tree's next step, and the inputs that are particular to the architecture."""


class _LlamaDecoding(_TreeDecoding):
    def _grow(self, parents: Indices, lengths: Indices) -> tuple[Step, dict[str, NDArray[Any]]]:
        step = self._tree.grow(parents, lengths)
        angles = step.positions[:, None, None] * np.array(self._network.shape["frequencies"])
        cos, sin = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        return step, {"cos": np.concatenate([cos, cos], 2), "sin": np.concatenate([-sin, sin], 2)}


class LlamaNetwork(_TextNetwork):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        # Kept between calls, oldest first: a caption and the questions after it share an image.
        self._prefixes: dict[Prefix, Floats] = {}

    def read(self, prompts: Sequence[Prompt]) -> _LlamaDecoding:
        starts = self._prefix_memories(list(dict.fromkeys(prompt.prefix for prompt in prompts)))
        numbers = {prefix: number for number, prefix in enumerate(starts)}
        groups: dict[tuple[int, int], int] = {}
        members = Counter[int]()
        parents = []
        for prompt in prompts:
            start = numbers[prompt.prefix]
            parents.append(groups.setdefault((start, members[start] // GROUP_PROMPTS), len(groups)))
            members[start] += 1
        decoding = _LlamaDecoding(self, Tree(list(starts.values()), [start for start, _ in groups]))
        tokens = np.concatenate([prompt.tokens for prompt in prompts])
        lengths = np.array([len(prompt.tokens) for prompt in prompts])
        decoding.feed(np.array(parents), lengths, self.embeddings[tokens])
        return decoding

    def _prefix_memories(self, prefixes: list[Prefix]) -> dict[Prefix, Floats]:
        found = {prefix: self._prefixes.pop(prefix, self.no_memory) for prefix in prefixes}
        new = [prefix for prefix in prefixes if len(found[prefix]) < len(prefix.tokens)]
        for start in range(0, len(new), PREFIXES_AT_ONCE):
            found |= self._computed(new[start : start + PREFIXES_AT_ONCE])
        self._prefixes |= found
        while sum(memory.nbytes for memory in self._prefixes.values()) > PREFIX_BYTES:
            del self._prefixes[next(iter(self._prefixes))]
        return found

    def _computed(self, prefixes: list[Prefix]) -> dict[Prefix, Floats]:
        tokens, count = np.concatenate([prefix.tokens for prefix in prefixes]), len(prefixes)
        embeddings = self.embeddings[tokens]
        if features := [prefix.features for prefix in prefixes if prefix.features is not None]:
            embeddings[tokens == self.shape["image_token"]] = np.concatenate(features)
        decoding = _LlamaDecoding(self, Tree([self.no_memory], [0] * count))
        lengths = np.full(count, len(prefixes[0].tokens))
        memory = decoding.compute(np.arange(count), lengths, embeddings)
        by_prefix = zip(prefixes, *(np.split(each, count) for each in memory), strict=True)
        return {prefix: np.stack(layers, axis=1) for prefix, *layers in by_prefix}


class _T5Decoding(_TreeDecoding):
    def __init__(self, network: _TextNetwork, prompts: dict[str, Floats]) -> None:
        count = len(prompts["padding"])
        super().__init__(network, Tree([network.no_memory], [0] * count))
        self._prompts = prompts
        self._held = np.arange(count)

    def _grow(self, parents: Indices, lengths: Indices) -> tuple[Step, dict[str, NDArray[Any]]]:
        live = self._tree.live_groups(parents)
        # Dropping finished prompts' keys means copying the rest, so wait until it pays.
        if 2 * len(live) <= len(self._held):
            kept = np.searchsorted(self._held, live)
            for name, values in self._prompts.items():
                values[: len(kept)] = values[kept]
                self._prompts[name] = values[: len(kept)]
            self._held = live
        step = self._tree.grow(parents, lengths, self._held)
        seen = step.visible.cumsum(axis=2, dtype=np.int32)
        return step, {"offsets": seen - seen[:, :, -1:], **self._prompts}


class T5Network(_TextNetwork):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._encoder = Compiled(folder / "encoder")

    def read(self, prompts: Sequence[Prompt]) -> _T5Decoding:
        lengths = np.array([len(prompt.tokens) for prompt in prompts])
        positions = np.arange(lengths.max(), dtype=np.int32)
        present = positions < lengths[:, None]
        tokens = np.zeros(present.shape, np.int64)
        tokens[present] = np.concatenate([prompt.tokens for prompt in prompts])
        padding = hiding(present[:, None, None])
        offsets = (positions - positions[:, None])[None]
        encoded = self._encoder(
            embeddings=self.embeddings[tokens], offsets=offsets, padding=padding
        )
        keys_and_values = {f"prompt{n}": each for n, each in enumerate(encoded)}
        decoding = _T5Decoding(self, {"padding": padding.copy(), **keys_and_values})
        start = [self.shape["start_token"], *prompts[0].reply_start]
        rows = np.arange(len(prompts))
        decoding.feed(rows, np.full_like(rows, len(start)), self.embeddings[start * len(rows)])
        return decoding


class BertEncoder:
    def __init__(self, folder: Path) -> None:
        self._graph = Compiled(folder / "sentences")

    def encode(self, tokens: Indices, present: NDArray[np.bool_]) -> Floats:
        positions = np.arange(tokens.shape[1], dtype=np.int64)[None]
        padding = hiding(present[:, None, None])
        return self._graph(tokens=tokens, positions=positions, padding=padding)[0]
