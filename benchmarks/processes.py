"""Run a program as users do: a whole process, with an empty result cache."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from typing import NamedTuple


class Timing(NamedTuple):
    seconds: float
    gigabytes: float  # at the peak
    output: str


def timed(*arguments: object, cache: os.PathLike | None = None, python=sys.executable) -> Timing:
    """One Python process. A failure ends the benchmark. `cache` replaces the empty one."""
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile("w+") as errors:
        command = [python, *map(str, arguments)]
        environment = os.environ | {"WORDSIGHT_CACHE": str(cache or empty)}
        started = time.perf_counter()
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=errors
        ) as process:
            output = process.stdout.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            errors.seek(0)
            sys.exit(f"{arguments} failed:\n{errors.read()}")
    return Timing(
        seconds, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024), output
    )


def stopwatch(work, *arguments) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


@contextmanager
def served(*options: object, program=("-m", "wordsight"), cache=None):
    """Yields the address of `wordsight serve`."""
    command = [sys.executable, *map(str, [*program, "serve", "--port", 0, *options])]
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"WORDSIGHT_CACHE": cache or folder}
        where = {"cwd": folder, "env": environment, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, **where) as server:
            try:
                yield next(line.split()[-1] for line in server.stderr if "Ready at" in line)
            finally:
                server.terminate()
