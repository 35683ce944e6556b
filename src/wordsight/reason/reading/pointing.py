"""Whether a span is where the question points: on the green sign, at the top, under a heading."""

import re

import numpy as np
from PIL.Image import Image

from wordsight.reason.reading.clues import Clues
from wordsight.reason.reading.questions import asks_for_total, content_words
from wordsight.reason.reading.spans import Page, Span
from wordsight.records import Box

# Hue from and to, in degrees.
_HUES = {"red": (335, 15), "orange": (15, 42), "yellow": (38, 70), "green": (70, 180)}
_HUES |= {"blue": (180, 255), "purple": (255, 300), "pink": (295, 345)}
COLOURS = {*_HUES, "white", "black"}
_SIDES = {"left": (0, -1), "right": (0, 1), "top": (1, -1), "upper": (1, -1)}
_SIDES |= {"bottom": (1, 1), "lower": (1, 1)}
_SIZES = dict.fromkeys(["big", "biggest", "large", "largest", "main"], 1)
_SIZES |= dict.fromkeys(["small", "smallest", "little", "tiny"], -1)


def pointing_clues(span: Span, page: Page, question: str, images: dict[int, Image]) -> Clues:
    """`images` are by side, and needed only if the question names a colour."""
    asked, quote, cell = content_words(question), span.quote(), span.cell
    above = [c for c in page.column(cell)[0][:1] if cell.y - c.y < 2.5 * cell.line.height]
    heading = set(re.findall(r"[^\W\d]+", above[0].text.casefold())) if above else set()
    # A total shares its column's heading with its parts.
    is_named = bool(heading) and heading <= asked and not asks_for_total(question)
    clues: Clues = {"heading_named": is_named}
    if box := quote.box:
        middle = (box[0] + box[2] - 1, box[1] + box[3] - 1)
        size = float(np.clip(np.log2(cell.line.height / page.usual_height), -1, 1))
        clues["pointed"] = sum(middle[_SIDES[w][0]] * _SIDES[w][1] for w in asked & _SIDES.keys())
        clues["pointed"] += sum(size * _SIZES[word] for word in asked & _SIZES.keys())
        if image := images.get(quote.image):
            clues["pointed"] += max(_showing(image, box, colour) for colour in asked & COLOURS)
    return clues


def _showing(image: Image, box: Box, colour: str) -> float:
    """1 where a third of the box has the colour, be it the letters' or the ground's."""
    left, top, right, bottom = np.multiply(box, image.size * 2).astype(int).tolist()
    patch = image.crop((left, top, right + 1, bottom + 1)).convert("HSV")
    hue, saturation, light = np.asarray(patch).reshape(-1, 3).T / 255
    if colour in _HUES:
        start, end = _HUES[colour]
        has = ((hue * 360 - start) % 360 < (end - start) % 360) & (saturation * light > 0.15)
    else:
        has = light < 0.25 if colour == "black" else (light > 0.7) & (saturation < 0.2)
    return min(3 * float(has.mean()), 1.0)
