"""The failures that users see, each with a message that names its cause."""

import importlib
import shlex
import sys
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class WordsightError(Exception):
    """A failure that is shown as one line, with no traceback."""


class UsageError(WordsightError):
    """Unusable arguments or input: exit status 2."""


class RowError(WordsightError):
    """One row cannot be answered. It becomes an error row and the run goes on."""


class RunStoppedError(WordsightError):
    """The run cannot go on now, and the same command resumes it: exit status 3."""


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


def first_fault(error: "ValidationError") -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}"


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UsageError(f"this needs {error.name}: run {install_command(extra)}") from error


def install_command(extra: str) -> str:
    # With this very Python, pip finds wordsight installed, and adds only the extra.
    return shlex.join([sys.executable, "-m", "pip", "install", f"wordsight[{extra}]"])
