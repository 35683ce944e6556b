"""A saved graph, compiled for this CPU."""

import mmap
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordsight.models.openvino.library import ov

# Activations are rounded to int8 in groups of this many, each with its own scale. That
# confines the damage of a transformer's outlier channels to their group, with no calibration.
ACTIVATION_GROUP = 128


@cache
def _core() -> Any:
    return ov.Core()


def cpu_has_bf16() -> bool:
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class Compiled:
    def __init__(self, path: Path, precision: str, bf16: bool = False) -> None:
        with path.with_suffix(".bin").open("rb") as file:
            self._weights = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        weights = ov.Tensor(np.frombuffer(self._weights, np.uint8), shared_memory=True)
        graph = _core().read_model(path.with_suffix(".xml").read_bytes(), weights)
        properties = {
            "INFERENCE_PRECISION_HINT": "bf16" if bf16 else "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": ACTIVATION_GROUP if precision == "int8" else 0,
            # Pinned threads of several processes would all sit on the same cores.
            "ENABLE_CPU_PINNING": False,
        }
        self._request = _core().compile_model(graph, "CPU", properties).create_infer_request()
        self._release_weights()

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """The outputs are views, which the next call overwrites."""
        outputs = self._request.infer(inputs, share_inputs=True, share_outputs=True)
        self._release_weights()
        return list(outputs.to_tuple())

    def _release_weights(self) -> None:
        # OpenVINO works from its own repacked copy; left mapped, the file would count twice.
        if hasattr(mmap, "MADV_DONTNEED"):
            self._weights.madvise(mmap.MADV_DONTNEED)
