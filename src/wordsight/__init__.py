"""Answer questions about images, and label them, with a text-only language model."""

from typing import TYPE_CHECKING

from wordsight.errors import RunStoppedError, UsageError, WordsightError
from wordsight.records import Example, Item, Result
from wordsight.release import VERSION

if TYPE_CHECKING:
    from wordsight.api import Wordsight
    from wordsight.jobs.frames import to_pandas

__version__ = VERSION
__all__ = [
    "Example",
    "Item",
    "Result",
    "RunStoppedError",
    "UsageError",
    "Wordsight",
    "WordsightError",
    "to_pandas",
]


def __getattr__(name: str) -> object:
    # Imported on demand, so that `wordsight --help` does not wait for NumPy and Pillow.
    if name == "Wordsight":
        from wordsight.api import Wordsight

        return Wordsight
    if name == "to_pandas":
        from wordsight.jobs.frames import to_pandas

        return to_pandas
    raise AttributeError(f"module 'wordsight' has no attribute {name!r}")


def _notebook_card(result: Result) -> str:
    from wordsight.render.html import notebook_card

    return notebook_card(result)


# A notebook looks for the card on the result itself, and records import nothing that draws them.
Result._repr_html_ = _notebook_card  # type: ignore[attr-defined]
