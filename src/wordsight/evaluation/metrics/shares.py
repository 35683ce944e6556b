"""A label's share with its 95% interval: counted, or corrected by a random sample of codes."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import TypeAlias

from wordsight.evaluation.metrics.intervals import TAIL
from wordsight.evaluation.metrics.marks import Weights

Interval: TypeAlias = tuple[float, float]

_Z = NormalDist().inv_cdf(1 - TAIL)
# A small sample may happen to hold none of a good model's errors, so one more is assumed.
_ASSUMED_ERRORS = 1


def wilson(share: float, size: float) -> Interval:
    """The score interval (Wilson, 1927), which keeps its width at shares of 0 and 1."""
    pull = _Z**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(min(centre - reach, share), 0.0), min(max(centre + reach, share), 1.0)


@dataclass(frozen=True, slots=True)
class Powered:
    """An estimate, and how many coded rows alone would be as precise."""

    share: float
    size: float  # for the population that the rows were drawn from
    size_in_file: float  # for these very rows: infinite once all are coded


def prediction_powered(truth: Weights, guess: Weights, mean_guess: float, rows: int) -> Powered:
    """Prediction-powered inference (Angelopoulos, Bates, Fannjiang, Jordan and Zrnic, 2023).

    `truth` (0 or 1) and `guess` (0 to 1) are of the coded rows; `mean_guess` is over all `rows`,
    coded ones included. The guesses are weighted to leave the least variance, as in PPI++
    (Angelopoulos, Duchi and Zrnic, 2023), so a useless model gives the coded rows' own share.
    """
    true, guessed = truth - truth.mean(), guess - guess.mean()
    spread = guessed @ guessed
    weight = min(max(true @ guessed / spread, 0.0), 1.0) if spread > 1e-12 else 0.0
    share = truth.mean() + weight * (mean_guess - guess.mean())

    residual, assumed = true - weight * guessed, _ASSUMED_ERRORS * weight**2
    unexplained = (residual @ residual + assumed) / (true @ true + assumed) if weight else 1.0
    # As parts of one row's variance: coding only some rows, and having drawn only these rows.
    coding, drawing = unexplained * (1 / len(truth) - 1 / rows), 1 / rows
    return Powered(
        share=float(min(max(share, 0.0), 1.0)),
        size=float(1 / (coding + drawing)),
        size_in_file=float(1 / coding) if coding else math.inf,
    )
