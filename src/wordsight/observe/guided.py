"""Captions that attend to what the question is about (Img2Prompt; Guo et al., 2023)."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from wordsight.cases import Case, consult
from wordsight.errors import UsageError
from wordsight.models.loading import Models
from wordsight.models.protocols import Completer, Completion, Request
from wordsight.observe.captions import CAPTION_PROMPT, CAPTION_START
from wordsight.observe.views import View, views
from wordsight.records import Observation, Reply
from wordsight.settings import Settings

CAPTION_TOKENS = 20
LEAST_MATCH = 0.5
MAX_SUBJECTS = 2
MATCH_PROMPT = 'Does the caption "{}" fit this image? Answer yes or no.'


def guide(cases: Sequence[Case], settings: Settings, models: Models) -> None:
    count = settings.guided.captions
    if ready := models.aids.guided_captions:
        cases = [case for case in cases if not _supplied(case, ready.of(case.item.id)[:count])]
    if "guided" not in settings.observers or not (seen := views(cases)):
        return
    if model := models.aids.blip:
        asked = {v: [Request(_question(v), count, pictures=(v.picture,))] for v in seen}
        captions = _replies(model, asked)
    elif not models.vision_answers:
        raise UsageError(
            f"{models.vision.name} cannot be guided by a question: "
            "use another vision model, --guided-blip or --guided-captions"
        )
    else:
        model = models.vision
        drafts = _replies(model, {view: _requests(view, count, models) for view in seen})
        captions = _matching(model, drafts)
    for view, replies in captions.items():
        for reply in replies[:count]:
            view.note("guided", _sentence(reply.text), model.name, math.exp(reply.logprob or 0))
    for view in seen:
        if not (view.case.error or view.case.observations):
            view.case.error = "no caption passed the matching filter: add caption to --observe"


def _supplied(case: Case, captions: list[str]) -> bool:
    if case.item.edited_description is not None:
        return True  # a reviewer's words replace all others
    case.observations += [Observation("guided", _sentence(text)) for text in captions]
    if not captions:
        case.cuts.append("the file of guided captions has none for this id")
    return bool(captions)


def _requests(view: View, count: int, models: Models) -> list[Request]:
    """The vision model's beams about the whole image, the question, and what the question names."""
    prompts = [(CAPTION_PROMPT, CAPTION_START)]
    if question := _question(view):
        phrases = models.aids.parser.parse([question])[0].phrases
        subjects = {p.start: p.text for p in phrases if p.kind == "NP" and " " in p.text}
        prompts.append((f"{question} Answer with a full sentence.", "The"))
        prompts += [
            (f"Describe {subject} in one short sentence.", "")
            for subject in list(subjects.values())[:MAX_SUBJECTS]
        ]
    beams = math.ceil(count / len(prompts))
    return [
        Request(prompt, beams, (), CAPTION_TOKENS, start, (view.picture,))
        for prompt, start in prompts
    ]


def _matching(model: Completer, drafts: dict[View, list[Reply]]) -> dict[View, list[Reply]]:
    """The distinct captions that the model, asked again, finds true of the image."""
    texts = {
        view: _distinct([_sentence(reply.text.partition(". ")[0]) for reply in replies])
        for view, replies in drafts.items()
    }
    asked = {
        view: [
            Request(MATCH_PROMPT.format(text), options=("Yes", "No"), pictures=(view.picture,))
            for text in captions
        ]
        for view, captions in texts.items()
    }
    done = _completed(model, asked)
    kept: dict[View, list[Reply]] = defaultdict(list)
    for view, completions in done.items():
        for text, completion in zip(texts[view], completions, strict=True):
            match = completion.scores[0] - float(np.logaddexp.reduce(completion.scores))
            if math.exp(match) >= LEAST_MATCH:
                kept[view].append(Reply(text, match))
    return kept


def _replies(model: Completer, asked: dict[View, list[Request]]) -> dict[View, list[Reply]]:
    done = _completed(model, asked)
    return {view: [reply for each in done[view] for reply in each.replies] for view in done}


def _completed(model: Completer, asked: dict[View, list[Request]]) -> dict[View, list[Completion]]:
    pairs = [(view.case, request) for view, requests in asked.items() for request in requests]
    done = {request: completion for _, request, completion in consult(model, pairs)}
    return {v: [done[r] for r in requests] for v, requests in asked.items() if not v.case.error}


def _distinct(texts: list[str]) -> list[str]:
    kept: list[str] = []
    for text in texts:
        if not any(text.rstrip(".") in each for each in kept):
            kept.append(text)
    return kept


def _question(view: View) -> str:
    return " ".join(view.case.item.question.split())


def _sentence(text: str) -> str:
    return f"{text.strip().rstrip('.')}."
