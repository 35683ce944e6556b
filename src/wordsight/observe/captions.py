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
    more_follows = len(models.captioners) > 1 or len(settings.observers) > 1
    for model in models.captioners:
        request = Request(CAPTION_PROMPT, 1, (), CAPTION_TOKENS, CAPTION_START)
        if not model.answers_questions:
            request = Request("", replies=1)
        for view, completion in ask_about(model, views(cases), request):
            for reply in completion.replies[:1]:
                score = None if reply.logprob is None else math.exp(reply.logprob)
                open_ended = more_follows and not reply.text.endswith((".", "!", "?"))
                if reply.text:
                    view.note("caption", reply.text + "." * open_ended, model.name, score)
