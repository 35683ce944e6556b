"""Narrow hundreds of labels down to the few that are worth a slow model's time."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from wordsight.cases import Case, Proposal, consult, live
from wordsight.models.cached import embed_cached
from wordsight.models.loading import Models
from wordsight.reason.labels.matcher import matcher_scores
from wordsight.reason.labels.weights import leading_labels, names_things
from wordsight.reason.prompts import vision_prompt, vision_request
from wordsight.reason.spelling import plain_label
from wordsight.reason.steps import Context, Step

GUESSES = 4
FEW_LABELS = 6  # where labels name things, the right one is nearly always among the matcher's best


def shortlist(cases: Sequence[Case], context: Context) -> None:
    """The matcher's best. Where there are words, half the places go to the labels nearest them."""
    most = context.settings.shortlist
    cases = [c for c in cases if len(c.proposals) > most and not (c.template and c.template.words)]
    by_words = _by_words([case for case in cases if case.item.text or not case.fits], context)
    for case in live(cases):
        nearest = by_words.get(id(case), [])
        matched = _best_so_far(case, most // 2 if nearest else most) if case.fits else []
        kept = list(dict.fromkeys(each.text for each in matched + nearest))[:most]
        case.cuts.append(f"only the {most} nearest of {len(case.proposals):,} labels were scored")
        case.proposals = [each for each in case.proposals if each.text in kept]


def shortlist_by_matcher(cases: Sequence[Case], context: Context) -> None:
    """For a method that has no other use for the matcher."""
    many = [case for case in cases if len(case.proposals) > context.settings.shortlist]
    matcher_scores(many, context)
    shortlist(live(many), context)


def on_likeliest(step: Step) -> Step:
    """Where labels name things, `step` scores only a few. The others stay, and rank below them."""

    def run(cases: Sequence[Case], context: Context) -> None:
        copies = [
            replace(case, proposals=_best_so_far(case, FEW_LABELS)) if names_things(case) else case
            for case in cases
        ]
        step(copies, context)
        for case, copy in zip(cases, copies, strict=True):
            case.error, case.candidates = copy.error, copy.candidates

    return run


def _best_so_far(case: Case, count: int) -> list[Proposal]:
    """In the user's order, which tells a model nothing."""
    best = list(dict.fromkeys(each.text for each in leading_labels(case)))[:count]
    return [each for each in case.proposals if each.text in best]


def _by_words(cases: Sequence[Case], context: Context) -> dict[int, list[Proposal]]:
    """A label counts by its nearest clue: a description, the text, or a vision model's guess."""
    if not cases:
        return {}
    models, found = context.models, {}
    embed = cache(partial(embed_cached, models.embedder))  # rows mostly share their labels
    unseen = [
        c for c in cases if c.pictures and not c.fits and context.settings.parts.vision_answers
    ]
    guesses = _guesses(unseen, models)
    for case in live(cases):
        item = case.item
        clues = [*case.words(), item.text, *guesses.get(id(case), ())]
        clues = [clue for clue in clues if clue.strip()] or [item.question]
        meanings = dict(item.definitions)
        labels = [
            f"{plain_label(p.text)} {meanings.get(p.text, '')}".strip() for p in case.proposals
        ]
        nearness = (embed(tuple(labels)) @ embed(tuple(clues)).T).max(axis=1)
        found[id(case)] = [case.proposals[n] for n in (-nearness).argsort(kind="stable")]
        case.roles.add("embedder")
    return found


def _guesses(cases: Sequence[Case], models: Models) -> dict[int, list[str]]:
    """A caption says "a dog" where the labels are breeds; the open question draws out more."""
    if not (cases and models.vision_answers):
        return {}
    asked = [(c, vision_request(c, vision_prompt(c, listed=False), GUESSES)) for c in cases]
    answered = consult(models.vision, asked)
    return {id(case): [reply.text for reply in done.replies] for case, _, done in answered}
