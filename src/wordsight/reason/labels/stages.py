"""The cascade's three stages, and how each is fitted on examples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from wordsight.cases import Case, unsettled
from wordsight.reason.calibration.supervised import PHOTO_VOTES, TEXT_VOTES
from wordsight.reason.labels.lean import llm_scores_without_lean, vision_scores_without_lean
from wordsight.reason.labels.matcher import matcher_scores
from wordsight.reason.labels.scoring import list_labels
from wordsight.reason.labels.shortlist import on_likeliest, shortlist
from wordsight.reason.labels.training import Training
from wordsight.reason.likeness import match_images
from wordsight.reason.steps import Context, Step, in_turn, put_into_words
from wordsight.settings import Settings

# The slow models' weights need few examples where the photos' votes carry most of the load.
MOST_PHOTOS_SCORED = 100


@dataclass(frozen=True)
class Stage:
    models: str  # all that have been asked once it is done
    ask: Step
    before: "Stage | None" = None

    def ask_all(self, cases: Sequence[Case], context: Context) -> None:
        in_turn(self.before.ask_all if self.before else _see, self.ask)(cases, context)

    def training(self, case: Case, settings: Settings) -> Training | None:
        """None for a stage at which this row cannot stop."""
        votes = PHOTO_VOTES if is_photo(case) else TEXT_VOTES
        whole = Training(self.models, self.ask_all, votes, embed=_see)
        if is_photo(case) and self is BY_MATCHER:
            return replace(whole, fewest=2)
        if not needs_words(case, settings):
            return replace(whole, most_scored=MOST_PHOTOS_SCORED)
        stops_early = settings.effort == "low" and case.pictures
        is_last = self is BY_LLM or (self is BY_MATCHER and stops_early)
        return whole if is_last else None


def is_photo(case: Case) -> bool:
    return len(case.pictures) == 1 and not case.item.text


def needs_words(case: Case, settings: Settings) -> bool:
    """A row with words of its own, or a run that asks for a prompt, is for the LLM to read."""
    has_words = not is_photo(case) or case.item.edited_description is not None
    wants_prompt = settings.template or settings.shots or settings.decode != "score"
    return bool(has_words or wants_prompt or settings.observe not in (None, ("caption",)))


def _see(cases: Sequence[Case], context: Context) -> None:
    match_images(cases, context.models)
    put_into_words([case for case in unsettled(cases) if not case.pictures], context)


def _show_examples(cases: Sequence[Case], context: Context) -> None:
    """By default, only a row that nothing is fitted for is shown any."""
    settings = context.settings

    def is_fitted(case: Case) -> bool:
        training = BY_LLM.training(case, settings)
        return bool(case.calibration or (training and training.examples_for(case, context)))

    if context.pool:
        unfitted = [c for c in cases if settings.shots is not None or not is_fitted(c)]
        context.pool.show(unfitted, settings.examples_shown, by_image=True)


BY_MATCHER = Stage("the matcher", in_turn(list_labels, matcher_scores))
BY_VISION = Stage(
    "the matcher and the vision model",
    in_turn(shortlist, on_likeliest(vision_scores_without_lean)),
    BY_MATCHER,
)
BY_LLM = Stage(
    "all the models",
    in_turn(put_into_words, shortlist, _show_examples, on_likeliest(llm_scores_without_lean)),
    BY_VISION,
)
