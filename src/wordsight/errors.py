"""The failures that users see, each with a message that names its cause."""

import importlib
from types import ModuleType


class WordsightError(Exception):
    """A failure that is shown as one line, with no traceback."""


class UsageError(WordsightError):
    """Unusable arguments or input: exit status 2."""


class RowError(WordsightError):
    """One row cannot be answered. It becomes an error row and the run goes on."""


class RunStoppedError(WordsightError):
    """The run cannot go on now, and the same command resumes it: exit status 3."""


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UsageError(
            f"this needs {error.name}: in the wordsight folder, run pip install '.[{extra}]'"
        ) from error
