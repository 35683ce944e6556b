"""Users' text, made harmless to a terminal."""

import re

ABSENT = "(not there)"  # for a typed answer that the image does not hold
# Control characters but the line feed and tab, and those that reverse the text after them.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(" ".join(text.splitlines()))


def file_size(size: float) -> str:
    unit, power = next(
        (u, p) for u, p in (("GB", 9), ("MB", 6), ("kB", 3)) if size >= 10**p or p == 3
    )
    return f"{size / 10**power:,.1f} {unit}"
