"""A checkpoint's tensors by name, mapped from its files with no runtime."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wordsight.errors import UsageError
from wordsight.models.hub import Checkpoint
from wordsight.models.local.decoding import Floats

# NumPy has no bf16, so its bits are kept as integers until they are used.
_TYPES = {"F64": np.float64, "F32": np.float32, "F16": np.float16, "BF16": np.uint16}


def floats(stored: NDArray[Any]) -> Floats:
    if stored.dtype == np.uint16:
        stored = np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
    return np.asarray(stored, np.float32)


@dataclass(frozen=True)
class Weights:
    """One part of a network. `part.mlp.fc1` is the part whose tensors are named `mlp.fc1.*`."""

    _model: str
    _tensors: Mapping[str, NDArray[Any]]
    _prefix: str = ""

    def __getattr__(self, name: str) -> Self:
        return replace(self, _prefix=f"{self._prefix}{name}.")

    def __iter__(self) -> Iterator[Self]:
        """The numbered parts, such as layers."""
        return takewhile(bool, (self.__getattr__(str(number)) for number in count()))

    def __bool__(self) -> bool:
        return any(f"{name}.".startswith(self._prefix) for name in self._tensors)

    def stored(self) -> NDArray[Any]:
        """As in the file, and not yet read: `floats` takes any rows of it."""
        name = self._prefix.removesuffix(".")
        if name not in self._tensors:
            raise UsageError(f"cannot load {self._model}: it has no weights for {name}")
        return self._tensors[name]

    def array(self) -> Floats:
        return floats(self.stored())


def read_weights(checkpoint: Checkpoint) -> Weights:
    tensors: dict[str, NDArray[Any]] = {}
    for path in checkpoint.weight_files:
        try:
            tensors |= _mapped(path) if path.suffix == ".safetensors" else _unpickled(path)
        except (ValueError, KeyError, TypeError) as error:
            raise UsageError(f"cannot load {checkpoint.name}: {path} is damaged") from error
    return Weights(checkpoint.name, tensors)


def _mapped(path: Path) -> dict[str, NDArray[Any]]:
    """The safetensors library would copy each tensor, and gives NumPy none that is in bf16."""
    content = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(content[:8], "little")
    return {
        name: np.frombuffer(
            content, _TYPES[at["dtype"]], math.prod(at["shape"]), start + at["data_offsets"][0]
        ).reshape(at["shape"])
        for name, at in json.loads(content[8:start].tobytes()).items()
        if at.get("dtype") in _TYPES
    }


def _unpickled(path: Path) -> dict[str, NDArray[Any]]:
    from wordsight.models.pytorch.pretrained import pickled_tensors

    return pickled_tensors(path)
