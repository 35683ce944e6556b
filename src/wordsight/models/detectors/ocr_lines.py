"""A line of text, and where it stands in its image."""

import math
from dataclasses import dataclass
from itertools import product
from statistics import fmean

from wordsight.records import Box


@dataclass(frozen=True, slots=True)
class TextLine:
    """Lengths are in pixels of an image of `size`."""

    text: str
    chances: tuple[float, ...]  # of each character being right
    size: tuple[int, int]
    middle: tuple[float, float]
    angle: float  # of the direction of reading, clockwise from the right, in radians
    height: float
    edges: tuple[float, ...]  # where each character starts and the last one ends, from the middle

    @property
    def score(self) -> float:
        return fmean(p for p, each in zip(self.chances, self.text, strict=True) if each != " ")

    def box(self, start: int, end: int) -> Box:
        """Around these characters."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        ends, sides = (self.edges[start], self.edges[end]), (-self.height / 2, self.height / 2)
        corners = list(product(ends, sides))
        xs = [(self.middle[0] + x * cos - y * sin) / self.size[0] for x, y in corners]
        ys = [(self.middle[1] + x * sin + y * cos) / self.size[1] for x, y in corners]
        left, top, right, bottom = (
            round(min(max(each, 0.0), 1.0), 4) for each in (min(xs), min(ys), max(xs), max(ys))
        )
        return left, top, right, bottom
