"""What one cell holds, however the program that saved it spells a blank, a number or a list."""

import ast
import json
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, Self

_ENTRY = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++\.?+\d*+|True|False""", re.S)


class Link(str):
    """A workbook's cell that shows some text, and leads to a file or a URL."""

    target: str

    @classmethod
    def to(cls, target: str, text: str) -> Self:
        link = cls(text or target)
        link.target = target
        return link


def as_text(cell: Any) -> str:
    """A blank cell is None, or NaN in a data frame; data frames also store 7 as 7.0."""
    if isinstance(cell, float):
        if cell.is_integer():  # by way of its shortest spelling, lest a long id gain digits
            return str(int(Decimal(str(cell))))
        return "" if math.isnan(cell) else str(cell)
    is_missing = cell is None or type(cell).__name__ == "NAType"  # pandas need not be installed
    return "" if is_missing else str(cell).strip()


def is_blank(cell: Any) -> bool:
    if isinstance(cell, Mapping):
        return all(map(is_blank, cell.values()))
    return not (cell if isinstance(cell, bytes | list) else as_text(cell))


def as_list(cell: Any) -> list[Any] | None:
    """A list, or one as JSON, Python or NumPy prints it. None for any other cell."""
    if isinstance(cell, str):
        cell = _parsed(cell.strip())
    if isinstance(cell, Mapping):
        cell = cell.get("choices")  # Label Studio's, where several were ticked
    is_list = isinstance(cell, Iterable) and not isinstance(cell, str | bytes | bytearray)
    return list(cell) if is_list else None


def _parsed(text: str) -> Any:
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    # Entry by entry: NumPy leaves out the commas, and Python would then join them into one.
    with suppress(ValueError, SyntaxError):
        if not re.sub(r"[\s,]|None|nan|np\.str_\(|\)", "", _ENTRY.sub("", text[1:-1])):
            return [ast.literal_eval(entry) for entry in _ENTRY.findall(text)]
    return None
