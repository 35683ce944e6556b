"""From a variable's answers and its sample of codes to its summary."""

from collections.abc import Mapping
from itertools import islice

import numpy as np

from wordsight.evaluation.grading import figures
from wordsight.evaluation.metrics.agreement import label_metrics
from wordsight.evaluation.metrics.intervals import Estimate
from wordsight.evaluation.metrics.marks import Mark
from wordsight.evaluation.metrics.shares import prediction_powered, wilson
from wordsight.summary.answers import Answers
from wordsight.summary.figures import AGREEMENT, Share, VariableSummary
from wordsight.summary.sample import sample_of

_LABELS_NAMED = 5


def summary_of(name: str, answers: Answers, agreement: bool = True) -> VariableSummary:
    sample = sample_of(answers)
    notes, coded = list(sample.notes), len(sample.codes)
    if answers.failed:
        notes.append(f"Rows that failed ({answers.failed:,}) are left out.")
    labels = _labels(answers, sample.codes)
    if sample.is_random:
        shares = _corrected(answers, labels, sample.codes)
        basis = f"Shares are corrected by {coded:,} of your codes, taken to be a random sample."
        if coded == len(answers.guesses):
            basis = "Shares are those of your codes, which cover every row."
        elif unseen := _unseen(answers, labels, sample.codes):
            notes.append(f"No coded row is {unseen}: only the interval's upper end tells anything.")
    else:
        shares = _counted(answers, labels)
        yours = f" but for {answers.reviewed:,} reviewed by you" if answers.reviewed else ""
        basis = (
            f"Shares are of the model's answers{yours}, and the intervals leave out its errors. "
            "Code a random sample to correct them."
        )
    return VariableSummary(
        name=name,
        rows=answers.counts.total(),
        coded=coded,
        corrected=sample.is_random,
        shares=tuple(shares),
        agreement=_agreement(answers, sample.codes) if coded and agreement else {},
        basis=basis,
        notes=tuple(notes),
    )


def _labels(answers: Answers, codes: Mapping[int, str]) -> list[str]:
    """Labels in the order in which they were given; open answers, commonest first."""
    used = {*answers.offered, *answers.counts, *codes.values()}
    labels = [label for label in dict.fromkeys(answers.spellings.values()) if label in used]
    return labels if answers.offered else sorted(labels, key=lambda each: -answers.counts[each])


def _counted(answers: Answers, labels: list[str]) -> list[Share]:
    rows = answers.counts.total()
    counts = {label: answers.counts[label] for label in labels} if rows else {}
    return [Share(label, n, n / rows, wilson(n / rows, rows)) for label, n in counts.items()]


def _corrected(answers: Answers, labels: list[str], codes: Mapping[int, str]) -> list[Share]:
    rows, truths = len(answers.guesses), np.array([*codes.values()], dtype=object)
    chances = [answers.coded[at].chances for at in codes]
    nothing, in_sample = np.zeros(len(codes)), set(codes.values())
    absent = prediction_powered(nothing, nothing, 0.0, rows)
    estimates = [
        prediction_powered(
            (truths == label).astype(float),
            np.array([each.get(label, 0.0) for each in chances]),
            answers.total_chances.get(label, 0.0) / rows,
            rows,
        )
        if label in in_sample
        else absent
        for label in labels
    ]
    # Each label has a weight of its own, which leaves the sum a little off 1.
    total = sum(each.share for each in estimates)
    shares = []
    for label, each in zip(labels, estimates, strict=True):
        share = each.share / total
        intervals = wilson(share, each.size), wilson(share, each.size_in_file)
        shares.append(Share(label, answers.counts[label], share, *intervals))
    return shares


def _unseen(answers: Answers, labels: list[str], codes: Mapping[int, str]) -> str:
    seen = set(codes.values())
    unseen = [label for label in labels if label not in seen and answers.counts[label]]
    more = f" or {len(unseen) - _LABELS_NAMED:,} others" if len(unseen) > _LABELS_NAMED else ""
    return ", ".join(map(repr, islice(unseen, _LABELS_NAMED))) + more


def _agreement(answers: Answers, codes: Mapping[int, str]) -> dict[str, Estimate]:
    guesses = answers.guesses
    marks = [
        Mark(str(at), str(at), guesses[at], code, {"accuracy": float(guesses[at] == code)})
        for at, code in codes.items()
    ]
    metrics = label_metrics(marks)
    return figures({name: metrics[name] for name in AGREEMENT}, marks)
