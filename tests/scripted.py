"""Stand-in models, for tests of logic and faults."""

import math
import re
import uuid

import numpy as np
from PIL import ImageColor

from wordsight.errors import RowError
from wordsight.files.images import decode
from wordsight.models.detectors.ocr_lines import TextLine
from wordsight.models.protocols import Completion
from wordsight.records import Reply


def line(text, left, y, chance=1.0, angle=0.0):
    """As OCR gives it, in an image 1,000 pixels square. A character is 10 wide and 20 high."""
    edges = tuple(10.0 * n - 5 * len(text) for n in range(len(text) + 1))
    return TextLine(
        text, (chance,) * len(text), (1000, 1000), (left - edges[0], y), angle, 20, edges
    )


class ScriptedModel:
    """Serves as LLM or vision model. `script` maps a request to {reply: probability}."""

    hosted = False
    continues_text = False
    answers_questions = True
    chunk_requests = 512

    def __init__(self, script=None, name="scripted", prompt_limit=512, identity=None):
        script = script or {"a cat": 0.6, "a dog": 0.3}
        self.script = script if callable(script) else lambda request: script
        self.name = name
        self.prompt_limit = prompt_limit
        self.identity = identity or uuid.uuid4().hex
        self.requests = []

    def count_tokens(self, text):
        return len(text.split())

    def readable(self, text):
        return text

    def complete(self, requests):
        self.requests += requests
        return [self._complete(request) for request in requests]

    def _complete(self, request):
        try:
            for picture in request.pictures:
                decode(picture.source, 8)
        except RowError as error:
            return Completion(error=str(error))
        odds = self.script(request)
        best = sorted(odds, key=odds.get, reverse=True)[: request.replies]
        by_lower_case = {text.lower(): odd for text, odd in odds.items()}
        return Completion(
            replies=tuple(Reply(text, math.log(odds[text])) for text in best),
            scores=tuple(math.log(by_lower_case.get(o.lower(), 1e-6)) for o in request.options),
        )


class ColourMatcher:
    """Fits an image's mean colour to the first colour in a text. Other texts fit no image.

    `colours` gives further words a colour, as in {"cat": "red"}.
    """

    name = "colours"
    side = 8

    def __init__(self, colours=None, identity=None):
        self.colours = {name: name for name in ImageColor.colormap} | (colours or {})
        self.identity = identity or uuid.uuid4().hex
        self.texts = []
        self.images = 0

    def embed(self, texts):
        self.texts += texts
        return np.array([self._text_vector(text) for text in texts], np.float32)

    def embed_images(self, pixels):
        self.images += len(pixels)
        return np.array([self._vector(each.mean(axis=(0, 1))) for each in pixels], np.float32)

    def logits(self, cosines):
        return 20 * cosines - 15

    def _text_vector(self, text):
        named = [word for word in re.findall(r"\w+", text.lower()) if word in self.colours]
        return self._vector(ImageColor.getrgb(self.colours[named[0]])) if named else [0, 0, 0, 1]

    def _vector(self, colour):
        centred = np.array([*np.subtract(colour, 127.4), 0])
        return centred / np.linalg.norm(centred)
