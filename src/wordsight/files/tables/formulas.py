"""Keeps a spreadsheet from running the text in a CSV cell as a formula."""

import re

_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(?:[.,]\d+)?")


def guard(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and guard(text[1:]) == text else text
