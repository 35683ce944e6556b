"""Closed questions: score the allowed answers, so that the answer is always one of them."""

from collections import defaultdict
from collections.abc import Sequence

from wordsight.cases import Case, live
from wordsight.files.templates import load_template
from wordsight.models.loading import Models
from wordsight.reason.calibration.calibrator import Calibrator
from wordsight.reason.calibration.sample import Lesson
from wordsight.reason.examples.pool import ExamplePool
from wordsight.reason.labels.scoring import hear_witnesses, ranked
from wordsight.settings import Settings


def label(
    cases: Sequence[Case], settings: Settings, models: Models, pool: ExamplePool | None
) -> None:
    hear_witnesses(cases, settings, models)
    scored = [case for case in live(cases) if not case.candidates]
    if pool:
        _calibrate(scored, pool, settings, models)
    for case in scored:
        case.candidates = ranked(case)


def _calibrate(
    cases: Sequence[Case], pool: ExamplePool, settings: Settings, models: Models
) -> None:
    def score(examples: Sequence[Case]) -> None:
        if settings.parts.llm_answers:
            pool.show(examples, settings.shots or 0)
        use_template(examples, settings)
        hear_witnesses(examples, settings, models)

    groups: dict[Lesson, list[Case]] = defaultdict(list)
    for case in cases:
        if lesson := pool.lessons.for_item(case.item):
            groups[lesson].append(case)
    for lesson, group in groups.items():
        if lesson not in pool.calibrators:
            pool.calibrators[lesson] = Calibrator(lesson, pool.solved, score, settings, models)
        pool.calibrators[lesson].apply(group)


def use_template(cases: Sequence[Case], settings: Settings) -> None:
    template = load_template(settings.template) if settings.template else None
    for case in cases:
        case.template = template
