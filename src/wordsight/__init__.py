"""Answer questions about images, and label them, with a text-only language model."""

from typing import TYPE_CHECKING

from wordsight.errors import RunStoppedError, UsageError, WordsightError
from wordsight.records import Example, Item, Result
from wordsight.release import VERSION

if TYPE_CHECKING:
    from wordsight.api import Wordsight

__version__ = VERSION
__all__ = [
    "Example",
    "Item",
    "Result",
    "RunStoppedError",
    "UsageError",
    "Wordsight",
    "WordsightError",
]


def __getattr__(name: str) -> object:
    # Imported on demand, so that `wordsight --help` does not wait for NumPy and Pillow.
    if name == "Wordsight":
        from wordsight.api import Wordsight

        return Wordsight
    raise AttributeError(f"module 'wordsight' has no attribute {name!r}")
