"""Put each image into words, unless the user already has."""

import math
from collections.abc import Sequence

from wordsight.cases import Case, consult
from wordsight.models.loading import Models
from wordsight.models.protocols import Request
from wordsight.records import Observation
from wordsight.settings import Settings

CAPTION_PROMPT = "Write a short caption for this image."
# Left to itself, the vision model opens with filler that distracts the LLM.
CAPTION_START = "A photo of"
CAPTION_TOKENS = 30


def observe(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    asked = []
    for case in cases:
        item = case.item
        given = item.description if item.edited_description is None else item.edited_description
        for n, words in enumerate((given, item.description2)):
            if words is not None:
                case.observations.append(Observation("description", words, image=n))
            elif n in case.pictures:
                pictures = (case.pictures[n],)
                request = Request(CAPTION_PROMPT, 1, (), CAPTION_TOKENS, CAPTION_START, pictures)
                asked.append((case, request))
    if not asked:
        return
    for case, _, completion in consult(models.vision, asked):
        described = {observation.image for observation in case.observations}
        image = min(case.pictures.keys() - described)
        reply = completion.replies[0]
        score = None if reply.logprob is None else math.exp(reply.logprob)
        case.observations.append(
            Observation("caption", reply.text, models.vision.name, score, image)
        )
