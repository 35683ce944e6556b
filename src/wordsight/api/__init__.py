"""What a Python program calls."""

from wordsight.api.sight import Wordsight

__all__ = ["Wordsight"]
