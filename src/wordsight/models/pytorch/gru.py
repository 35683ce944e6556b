"""The paper's syntax-aware language model: a GRU over words, parts of speech and dependencies.

It is stored as one safetensors file, with its vocabularies and a version in the metadata.
"""

import json
import logging
import math
import random
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from wordsight.files.atomic import replacing
from wordsight.models.text.formats import GRU_FORMAT
from wordsight.models.text.parsers import Parse

log = logging.getLogger(__name__)

WIDTHS = (300, 150, 150)  # of the word, part-of-speech and dependency embeddings
HIDDEN = 256
DROPOUT = 0.4
BATCH = 32
MAX_WORDS = 85
# An unknown word gets its share of the unknown token, or the rarest words would seem likely.
UNKNOWN_WORDS = 30_000
_PADDING, _START, _END, _UNKNOWN = _RESERVED = range(4)


class SyntaxAwareGru(nn.Module):
    def __init__(self, vocabularies: Sequence[Sequence[str]]) -> None:
        super().__init__()
        self.vocabularies = vocabularies
        self._numbers = [
            {name: n for n, name in enumerate(names, len(_RESERVED))} for names in vocabularies
        ]
        sizes = [len(names) + len(_RESERVED) for names in vocabularies]
        self.embeddings = nn.ModuleList(map(nn.Embedding, sizes, WIDTHS))
        self.dropout = nn.Dropout(DROPOUT)
        self.gru = nn.GRU(sum(WIDTHS), HIDDEN, num_layers=2, batch_first=True)
        self.output = nn.Linear(HIDDEN, sizes[0])

    def forward(self, parses: Sequence[Parse]) -> torch.Tensor:
        """Each sentence's log-probability, with its end."""
        rows = pad_sequence(list(map(self._encode, parses)), True, _PADDING)
        inputs = [embed(rows[:, :-1, n]) for n, embed in enumerate(self.embeddings)]
        states, _ = self.gru(self.dropout(torch.cat(inputs, dim=-1)))
        targets = rows[:, 1:, 0]
        real = targets != _PADDING
        logits = self.output(self.dropout(states[real]))
        losses = nn.functional.cross_entropy(logits, targets[real], reduction="none")
        losses = losses + (targets[real] == _UNKNOWN) * math.log(UNKNOWN_WORDS)
        return -torch.zeros(real.shape).masked_scatter(real, losses).sum(dim=1)

    @torch.inference_mode()
    def logprobs(self, parses: Sequence[Parse]) -> list[float]:
        self.eval()
        return [value for batch in _batches(parses) for value in self(batch).tolist()]

    def _encode(self, parse: Parse) -> torch.Tensor:
        words = [
            [numbers.get(name, _UNKNOWN) for numbers, name in zip(self._numbers, row, strict=True)]
            for row in _features(parse)
        ]
        return torch.tensor([[_START] * 3, *words, [_END] * 3])


def train(parses: Sequence[Parse], epochs: int, seed: int) -> tuple[SyntaxAwareGru, float]:
    """The model of the epoch that did best on a held-out tenth, and its perplexity there."""
    chance = random.Random(seed)
    usable = chance.sample(parses, len(parses))
    held_out, training = usable[: len(usable) // 10], usable[len(usable) // 10 :]
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = SyntaxAwareGru(_vocabularies(training))
        optimiser = torch.optim.Adam(model.parameters(), lr=2e-3)
        best = (model, math.inf)
        for epoch in range(1, epochs + 1):
            model.train()
            # Sentences of like length share a batch, so that little is padding.
            batches = _batches(sorted(training, key=lambda p: (len(p.words), chance.random())))
            for batch in chance.sample(batches, len(batches)):
                optimiser.zero_grad()
                (-model(batch).sum() / _tokens(batch)).backward()
                nn.utils.clip_grad_value_(model.parameters(), 10)
                optimiser.step()
            perplexity = math.exp(-sum(model.logprobs(held_out)) / _tokens(held_out))
            log.info("Epoch %d of %d: held-out perplexity %.1f", epoch, epochs, perplexity)
            if perplexity >= best[1]:
                break
            best = (deepcopy(model), perplexity)
    return best


def save(model: SyntaxAwareGru, parser: str, path: Path) -> None:
    metadata = GRU_FORMAT | {"parser": parser, "vocabularies": json.dumps(model.vocabularies)}
    with replacing(path) as draft:
        save_file(model.state_dict(), draft, metadata)


def load(path: Path, vocabularies: str) -> SyntaxAwareGru:
    model = SyntaxAwareGru(json.loads(vocabularies))
    model.load_state_dict(load_file(path))
    return model


def _features(parse: Parse) -> list[tuple[str, str, str]]:
    return [(word.text.lower(), word.tag, word.role) for word in parse.words]


def _vocabularies(parses: Sequence[Parse]) -> list[list[str]]:
    """What occurs once is left out, so that the unknown token is learnt too."""
    columns = zip(*(row for parse in parses for row in _features(parse)), strict=True)
    return [sorted(name for name, n in Counter(column).items() if n > 1) for column in columns]


def _batches(parses: Sequence[Parse]) -> list[Sequence[Parse]]:
    return [parses[start : start + BATCH] for start in range(0, len(parses), BATCH)]


def _tokens(parses: Sequence[Parse]) -> int:
    return sum(len(parse.words) + 1 for parse in parses)
