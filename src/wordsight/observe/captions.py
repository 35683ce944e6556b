"""A sentence about the whole image."""

import math
from collections.abc import Sequence

from wordsight.cases import Case
from wordsight.models.loading import Models
from wordsight.models.protocols import Request
from wordsight.observe.views import ask_about, views
from wordsight.settings import Settings

CAPTION_PROMPT = "Write a short caption for this image."
# Left to itself, the vision model opens with filler that distracts the LLM.
CAPTION_START = "A photo of"
CAPTION_TOKENS = 30


def caption(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    model = models.vision
    request = Request(CAPTION_PROMPT, 1, (), CAPTION_TOKENS, CAPTION_START)
    for view, completion in ask_about(model, views(cases), request):
        reply = completion.replies[0]
        score = None if reply.logprob is None else math.exp(reply.logprob)
        view.note("caption", reply.text, model.name, score)
