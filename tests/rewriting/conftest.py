import zlib

import numpy as np
import pytest
from scripted import ScriptedModel

from wordsight import Wordsight
from wordsight.models.protocols import Completion
from wordsight.models.text.frequencies import rarity, words_of


class WordEmbedder:
    """Texts are alike as far as they share words, and all are a little alike."""

    name = identity = "words"

    def embed(self, texts):
        rows = np.zeros((len(texts), 64), np.float32)
        for row, text in zip(rows, texts, strict=True):
            for word in text.lower().split():
                row += np.random.default_rng(zlib.crc32(word.encode())).normal(1, 1, 64)
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)


class Fluency(ScriptedModel):
    """Finds every sentence as likely as its words alone, but for a penalty for each `awkward`."""

    def __init__(self, awkward=()):
        super().__init__(name="fluency")
        self.awkward = awkward

    def _complete(self, request):
        def logprob(text):
            penalty = 50 * sum(phrase in text for phrase in self.awkward)
            return -sum(map(rarity, words_of(text))) - penalty

        return Completion(scores=tuple(map(logprob, request.options)))


@pytest.fixture(scope="session")
def scripted():
    def make(script=None, awkward=(), hosted=False, prompt_limit=512, **options):
        llm = ScriptedModel(script, prompt_limit=prompt_limit)
        llm.hosted = hosted
        sight = Wordsight(llm=llm, embedder=WordEmbedder(), **options)
        sight.models.aids.fluency = Fluency(awkward)
        return sight

    return make
