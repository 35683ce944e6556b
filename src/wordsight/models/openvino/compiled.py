"""A saved graph, compiled for this CPU."""

import mmap
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordsight.models.openvino.library import ov

# Activations are rounded to int8 in groups of this many, each with its own scale. That
# confines the damage of a transformer's outlier channels to their group, with no calibration.
ACTIVATION_GROUP = 128
_RELEASE_EVERY_MS = 50

_compilers = ThreadPoolExecutor(2)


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
        core = _core()
        properties = {
            "INFERENCE_PRECISION_HINT": "bf16" if bf16 else "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": ACTIVATION_GROUP if precision == "int8" else 0,
            # Pinned threads of several processes would all sit on the same cores.
            "ENABLE_CPU_PINNING": False,
        }

        def compiled() -> Any:
            graph = core.read_model(path.with_suffix(".xml").read_bytes(), weights)
            return core.compile_model(graph, "CPU", properties).create_infer_request()

        # Compiling keeps one core busy for a second, so several graphs do it side by side.
        self._request = _compilers.submit(compiled)
        self._has_run = False

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """The outputs are views, which the next call overwrites."""
        request = self._request.result()
        request.start_async(inputs, share_inputs=True)
        # The first run repacks the weights as it goes.
        while not self._has_run and not request.wait_for(_RELEASE_EVERY_MS):
            self._release_weights()
        request.wait()
        self._has_run = True
        self._release_weights()
        return [tensor.data for tensor in request.output_tensors]

    def _release_weights(self) -> None:
        # OpenVINO works from its own repacked copy; left mapped, the file would count twice.
        if hasattr(mmap, "MADV_DONTNEED"):
            self._weights.madvise(mmap.MADV_DONTNEED)
