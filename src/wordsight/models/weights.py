"""A checkpoint's tensors by name, mapped from its files with no runtime."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from wordsight.errors import UsageError
from wordsight.models.hub import Checkpoint
from wordsight.models.local.decoding import Floats

# NumPy has no bf16, so its bits are kept as integers until they are used.
_TYPES = {"F64": np.float64, "F32": np.float32, "F16": np.float16, "BF16": np.uint16}
# Each use maps a tensor afresh, so that a conversion never holds the whole file in memory.
Tensor: TypeAlias = Callable[[], NDArray[Any]]


def floats(stored: NDArray[Any]) -> Floats:
    if stored.dtype == np.uint16:
        stored = np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
    return np.asarray(stored, np.float32)


@dataclass(frozen=True)
class Weights:
    """One part of a network. `part.mlp.fc1` is the part whose tensors are named `mlp.fc1.*`."""

    _model: str
    _tensors: Mapping[str, Tensor]
    _prefix: str = ""

    def __getattr__(self, name: str) -> Self:
        return replace(self, _prefix=f"{self._prefix}{name}.")

    def __getitem__(self, number: int) -> Self:
        return self.__getattr__(str(number))

    def __iter__(self) -> Iterator[Self]:
        """The numbered parts, such as layers."""
        return takewhile(bool, (self[number] for number in count()))

    def __bool__(self) -> bool:
        return any(f"{name}.".startswith(self._prefix) for name in self._tensors)

    def stored(self) -> NDArray[Any]:
        """As in the file, and not yet read: `floats` takes any rows of it."""
        name = self._prefix.removesuffix(".")
        if name not in self._tensors:
            raise UsageError(f"cannot load {self._model}: it has no weights for {name}")
        return self._tensors[name]()

    def array(self) -> Floats:
        return floats(self.stored())


def read_weights(checkpoint: Checkpoint) -> Weights:
    tensors: dict[str, Tensor] = {}
    for path in checkpoint.weight_files:
        try:
            tensors |= _mapped(path) if path.suffix == ".safetensors" else _unpickled(path)
        except (SafetensorError, RuntimeError, UnpicklingError) as error:
            raise UsageError(f"cannot load {checkpoint.name}: {path} is damaged") from error
    return Weights(checkpoint.name, {_usual_name(name): each for name, each in tensors.items()})


def _usual_name(name: str) -> str:
    """The first BERT checkpoints have other names."""
    name = name.removeprefix("bert.")
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def _mapped(path: Path) -> dict[str, Tensor]:
    """The safetensors library would copy each tensor, and gives NumPy none that is in bf16."""
    with safe_open(path, "numpy"), path.open("rb") as file:  # the library checks the file
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()

    def tensor(entry: dict[str, Any]) -> NDArray[Any]:
        offset, shape = start + entry["data_offsets"][0], tuple(entry["shape"]) or 1
        return np.memmap(path, _TYPES[entry["dtype"]], "r", offset, shape)

    return {name: partial(tensor, at) for name, at in header.items() if at.get("dtype") in _TYPES}


def _unpickled(path: Path) -> dict[str, Tensor]:
    from wordsight.models.pytorch.pretrained import pickled_tensors

    return {name: partial(np.asarray, each) for name, each in pickled_tensors(path).items()}
