"""Start Ray on this machine, or join a cluster."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import ray

from wordsight.errors import RunStoppedError, UsageError, first_line

CONNECT_SECONDS = 5
OBJECT_STORE_BYTES = 2**30  # images only pass through it; Ray's default is a third of the memory

_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_BACKEND_LOG_LEVEL": "fatal"}
_in_use = threading.Lock()


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A program that has called `ray.init` itself keeps that connection."""
    # A second run would wait for ever for the cores that the first one holds.
    if not _in_use.acquire(blocking=False):
        raise UsageError("another run of this program is using Ray: finish that one first")
    with ExitStack() as stack:
        stack.callback(_in_use.release)
        if not ray.is_initialized():
            stack.enter_context(patch.dict(os.environ, _QUIET | os.environ))
            # It would print a worker's death on standard output, among the results.
            stack.enter_context(patch("ray._private.worker.print_to_stdstream"))
            stack.callback(ray.shutdown)
            if address == "local":
                _start(stack)
            else:
                _join(address)
        yield


def _start(stack: ExitStack) -> None:
    # Whoever reaches Ray's ports can run code, so they open on loopback alone. The switch is
    # named for the systems where that is the default.
    stack.enter_context(patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"))
    stack.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
    # With the dashboard and usage statistics off, this process still calls on the metadata
    # addresses of three clouds, and no option keeps it from starting.
    with patch("ray._private.node.Node.start_api_server"), _interrupts_deferred():
        _init("local", include_dashboard=False, object_store_memory=OBJECT_STORE_BYTES)


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A Ray that is stopped half started leaves processes behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    usual = signal.signal(signal.SIGINT, lambda number, frame: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if caught:
        signal.raise_signal(signal.SIGINT)


def _join(address: str) -> None:
    try:
        if address != "auto":  # Ray itself would go on trying for minutes
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        _init(address)
    except (OSError, RuntimeError, ValueError) as error:
        raise UsageError(
            f"cannot join the Ray cluster at {address} ({first_line(error)}). "
            "This must run on one of its nodes, with the same versions of Ray and Python"
        ) from error


def _init(address: str, **options: object) -> None:
    on_termination = signal.getsignal(signal.SIGTERM)
    standard_error = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)  # its C++ core chats there as it starts
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_termination)  # Ray's own would skip our saving


@contextmanager
def failures_as_stops() -> Iterator[None]:
    try:
        yield
    except ray.exceptions.RayError as error:
        cause = first_line(getattr(error, "cause", None) or error)
        raise RunStoppedError(f"Ray failed ({cause}); the same command goes on") from error
