"""Folds for data that comes without them."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from wordsight.evaluation.datasets.benchmark import Problem, Split


def cross_validation(cases: Sequence[Problem], folds: int, seed: int, note: str = "") -> Split:
    """A group stays in one fold, and each label is spread evenly over the folds."""
    labels = {case.group: case.right_answer or "" for case in cases}
    sizes = Counter(labels.values())
    groups = list(labels)
    random.Random(seed).shuffle(groups)
    groups.sort(key=lambda group: (sizes[labels[group]], labels[group]))
    fold_of = {group: str(at % folds + 1) for at, group in enumerate(groups)}
    dealt = [replace(case, fold=fold_of[case.group]) for case in cases]
    return Split(dealt, lambda fold: [case for case in dealt if case.fold != fold], note)
