"""Put a question's examples to the same scorers as its rows, and fit on what they say."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from wordsight.activity import working
from wordsight.cases import Case, unsettled
from wordsight.reason.calibration.calibrator import Calibrator
from wordsight.reason.calibration.supervised import SupervisedFit, VotePrior
from wordsight.reason.examples.by_task import TrainingSet
from wordsight.reason.examples.opened import AT_ONCE
from wordsight.reason.labels.weights import default_weights
from wordsight.reason.prompts import use_template
from wordsight.reason.steps import Context, Step
from wordsight.records import Item

log = logging.getLogger(__name__)

# Fewer would teach the language models' weights nothing, so they are shown in the prompt instead.
FEWEST_EXAMPLES = 10
MOST_SCORED = 600


@dataclass(frozen=True)
class Training:
    name: str  # of the scorers, for messages
    score: Step
    votes: VotePrior | None
    # Cheap work that lets an example vote without being scored. With none, only the scored vote.
    embed: Step | None = None
    fewest: int = FEWEST_EXAMPLES
    most_scored: int = MOST_SCORED
    notice: str = ""

    def examples_for(self, case: Case, context: Context) -> TrainingSet | None:
        if not context.pool or context.settings.decode != "score":
            return None
        found = context.pool.training_sets.for_item(case.item)
        return found if found and len(self._scored(found, context)) >= self.fewest else None

    def calibrator(self, examples: TrainingSet, context: Context) -> Calibrator | None:
        if (examples, self.name) not in context.calibrators:
            with working("learning from the examples"):
                fitted = context.calibrators[examples, self.name] = self._fitted(examples, context)
            if fitted:
                log.info("%s", _expectation(fitted.fit, self.name, examples.first_asked))
        return context.calibrators[examples, self.name]

    def _scored(self, examples: TrainingSet, context: Context) -> Sequence[int]:
        most = context.settings.calibrate
        return examples.places[: self.most_scored if most is None else most]

    def _fitted(self, examples: TrainingSet, context: Context) -> Calibrator | None:
        assert context.pool
        places = sorted(self._scored(examples, context))
        if self.notice:
            log.info(self.notice, f"{len(places):,}")
        scored = _put_through(self.score, places, examples, context)
        # A model that replied in words, or had nothing to go by, has given no scores.
        scored = {n: c for n, c in scored.items() if c.vector is not None or c.proposals[0].scores}
        if len(scored) < self.fewest:
            log.warning("Only %d examples got scores, so nothing is learnt from them.", len(scored))
            return None
        voters = dict(scored)
        if self.embed and context.settings.calibrate is None:
            voters |= _put_through(self.embed, examples.places[len(places) :], examples, context)
        opened = context.pool.opened
        return Calibrator(voters, scored, opened, default_weights, self.votes, context.models)


def _expectation(fit: SupervisedFit, models: str, asked: Item) -> str:
    learnt = (
        f"Learnt from {fit.examples:,} examples{f' of {asked.question!r}' * bool(asked.question)}"
    )
    if fit.accuracy is None:
        return f"{learnt}. Give two or more for each label to see what accuracy to expect."
    return f"{learnt}: with {models}, expect about {fit.accuracy:.0%} right (cross-validated)."


def _put_through(
    step: Step, places: Sequence[int], examples: TrainingSet, context: Context
) -> dict[int, Case]:
    assert context.pool
    opened, asked = context.pool.opened, examples.first_asked
    opened.open(places, describe=False)
    done: dict[int, Case] = {}
    for start in range(0, len(places), AT_ONCE):
        part = {}
        for n in places[start : start + AT_ONCE]:
            seen = opened.cases[n]
            item = replace(
                seen.item,
                choices=asked.choices,
                definitions=asked.definitions,
                tag=asked.tag,
                tags=asked.tags,
            )
            if not seen.error and (context.settings.parts.llm_answers or seen.pictures):
                part[n] = Case(item, seen.pictures, list(seen.observations), is_example=True)
        use_template(list(part.values()), context.settings)
        if part:
            step(list(part.values()), context)
        done |= part
    if failed := [case for case in done.values() if case.error]:
        first = f"example {failed[0].item.id}: {failed[0].error}"
        log.warning("Left out %d unusable examples, such as %s", len(failed), first)
    return {n: case for n, case in done.items() if unsettled([case])}
