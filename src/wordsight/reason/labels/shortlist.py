"""Narrow hundreds of labels down, by embedding, to the few that are worth scoring."""

from collections.abc import Sequence
from functools import cache, partial

from wordsight.cases import Case, consult, live
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models
from wordsight.reason.labels.spelling import plain_label
from wordsight.reason.prompts import vision_prompt, vision_request
from wordsight.reason.steps import Context

GUESSES = 4


def shortlist(cases: Sequence[Case], context: Context) -> None:
    """A label counts by its nearest clue: a description, the text, or a vision model's guess."""
    models, most = context.models, context.settings.shortlist
    may_look = context.settings.parts.vision_answers
    cases = [c for c in cases if len(c.proposals) > most and not (c.template and c.template.words)]
    if not cases:
        return
    models.embeds = True
    embed = cache(partial(embed_cached, models.embedder))  # rows mostly share their labels
    guesses = _guesses([case for case in cases if case.pictures and may_look], models)
    for case in live(cases):
        item = case.item
        clues = [*case.words(), item.text, *guesses.get(id(case), ())]
        clues = [clue for clue in clues if clue.strip()] or [item.question]
        meanings = dict(item.definitions)
        labels = [
            f"{plain_label(p.text)} {meanings.get(p.text, '')}".strip() for p in case.proposals
        ]
        nearness = (embed(tuple(labels)) @ embed(tuple(clues)).T).max(axis=1)
        kept = sorted((-nearness).argsort(kind="stable")[:most])
        case.cuts.append(f"only the {most} nearest of {len(labels):,} labels were scored")
        case.proposals = [case.proposals[n] for n in kept]


def _guesses(cases: Sequence[Case], models: Models) -> dict[int, list[str]]:
    """A caption says "a dog" where the labels are breeds; the open question draws out more."""
    if not (cases and models.vision_answers):
        return {}
    asked = [(c, vision_request(c, vision_prompt(c, listed=False), GUESSES)) for c in cases]
    answered = consult(models.vision, asked)
    return {id(case): [reply.text for reply in done.replies] for case, _, done in answered}
