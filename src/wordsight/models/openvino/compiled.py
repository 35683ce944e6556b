"""Graphs compiled for this CPU: saved at conversion, mapped into memory by each run."""

import ctypes
import io
import json
import mmap
import os
import platform
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wordsight.files.cache import cache_key
from wordsight.models.openvino.library import ov

_RUNNING = {
    # Pinned threads of several processes would all sit on the same cores.
    "ENABLE_CPU_PINNING": False,
    # Each new shape brings new kernels, and by default thousands of them are kept.
    "CPU_RUNTIME_CACHE_CAPACITY": 64,
}
_RELEASE_EVERY_MS = 50

_loaders = ThreadPoolExecutor(2)


@cache
def core() -> Any:
    return ov.Core()


def cpu_has_bf16() -> bool:
    return "BF16" in core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def compiler_key() -> str:
    """A compiled graph suits one version of OpenVINO and one kind of CPU."""
    traits = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
    return cache_key(ov.get_version(), [core().get_property("CPU", name) for name in traits])[:6]


def thread_limit() -> dict[str, int]:
    """Ray sets this to a process's share of the cores. PyTorch heeds it by itself."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return {"INFERENCE_NUM_THREADS": int(share)} if share.isdecimal() else {}


def release_freed_memory() -> None:
    """Buffers that grow step by step leave holes, which glibc keeps: a gigabyte in a long run."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def save_compiled(graph: Any, arithmetic: dict[str, Any], path: Path) -> None:
    exported = io.BytesIO()
    core().compile_model(graph, "CPU", arithmetic | _RUNNING).export_model(exported)
    path.write_bytes(exported.getbuffer())
    path.with_suffix(".json").write_text(json.dumps(arithmetic))


class Compiled:
    def __init__(self, path: Path, streams: bool = False) -> None:
        """With `streams`, cores work on different inputs: faster for many, slower for one."""
        with path.open("rb") as file:
            self._file = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        content = ov.Tensor(np.frombuffer(self._file, np.uint8), shared_memory=True)
        properties = json.loads(path.with_suffix(".json").read_bytes()) | _RUNNING | thread_limit()
        properties["PERFORMANCE_HINT"] = "THROUGHPUT" if streams else "LATENCY"
        load = core().import_model
        # Loading keeps one core busy, so several graphs do it side by side.
        self._model = _loaders.submit(load, content, "CPU", properties)
        self._has_run = False

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """The outputs are views, which the next call overwrites."""
        request = self._request
        try:
            request.start_async(inputs, share_inputs=True)
            # The first run repacks the weights as it goes.
            while not self._has_run and not request.wait_for(_RELEASE_EVERY_MS):
                self._release_file()
        finally:  # even after Ctrl-C, the inputs must outlive the threads that read them
            request.wait()
        self._has_run = True
        self._release_file()
        return [tensor.data for tensor in request.output_tensors]

    def each(self, inputs: Iterable[NDArray[Any]]) -> NDArray[np.float32]:
        """For a graph of one input and one output: the outputs, joined. Several run at once."""
        outputs: dict[int, NDArray[np.float32]] = {}

        def keep(request: Any, number: int) -> None:
            outputs[number] = request.output_tensors[0].data.copy()

        self._queue.set_callback(keep)
        try:
            for number, one in enumerate(inputs):
                self._queue.start_async(one, number)
        finally:
            self._queue.wait_all()
        self._release_file()
        return np.concatenate([outputs[number] for number in range(len(outputs))])

    @cached_property
    def input_shape(self) -> list[int]:
        return list(self._model.result().input().shape)

    @cached_property
    def _request(self) -> Any:
        return self._model.result().create_infer_request()

    @cached_property
    def _queue(self) -> Any:
        return ov.AsyncInferQueue(self._model.result())

    def _release_file(self) -> None:
        # OpenVINO works from its own repacked copy; left mapped, the file would count twice.
        if hasattr(mmap, "MADV_DONTNEED"):
            self._file.madvise(mmap.MADV_DONTNEED)
