"""A stand-in embedder under which texts are alike if they share words."""

import zlib

import numpy as np


class BagOfWords:
    name = identity = "bag of words"

    def embed(self, texts):
        rows = np.zeros((len(texts), 512), np.float32)
        for row, text in zip(rows, texts, strict=True):
            for word in text.lower().split() or [""]:
                row[zlib.crc32(word.encode()) % 512] += 1
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)
