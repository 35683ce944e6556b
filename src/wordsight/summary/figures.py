"""What a summary holds."""

from dataclasses import asdict, dataclass
from typing import Any

from wordsight.evaluation.metrics.intervals import Estimate
from wordsight.evaluation.metrics.shares import Interval

FORMAT_VERSION = 1
LABELS_SHOWN = 100
AGREEMENT = {"accuracy": "accuracy", "cohen_kappa": "kappa", "krippendorff_alpha": "alpha"}


@dataclass(frozen=True, slots=True)
class Share:
    label: str
    count: int  # rows with this answer: a reviewer's where there is one, else the model's
    share: float
    interval: Interval  # for the population that the rows were drawn from
    interval_in_file: Interval | None = None  # of a corrected share, for these very rows


@dataclass(frozen=True, slots=True)
class VariableSummary:
    name: str
    rows: int  # those with an answer
    coded: int  # those that `agreement` is about, and that correct the shares if `corrected`
    corrected: bool
    shares: tuple[Share, ...]
    agreement: dict[str, Estimate]  # by the keys of AGREEMENT; empty where there are no codes
    basis: str  # a sentence that says whose shares these are
    notes: tuple[str, ...]

    def lines(self) -> list[dict[str, Any]]:
        """Plain data for each label, as `summary --json` prints it."""
        common = {
            "corrected": self.corrected,
            "rows": self.rows,
            "coded": self.coded,
            "agreement": {name: asdict(figure) for name, figure in self.agreement.items()} or None,
            "notes": [self.basis, *self.notes],
            "version": FORMAT_VERSION,
        }
        return [{"variable": self.name, **asdict(share), **common} for share in self.shares]

    def shown(self) -> list[Share]:
        """As many as a chart has room for: the largest, in their usual order."""
        largest = set(sorted(self.shares, key=lambda each: -each.share)[:LABELS_SHOWN])
        return [each for each in self.shares if each in largest]

    def sentences(self) -> list[str]:
        """What stands under a chart."""
        listed = ", ".join(_figure(name, figure) for name, figure in self.agreement.items())
        agreement = [f"Agreement (n = {self.coded:,}): {listed}."] if listed else []
        return [self.basis, *agreement, *self.notes]


def _figure(name: str, figure: Estimate) -> str:
    if figure.score is None:
        return f"{AGREEMENT[name]} undefined"
    form = "{:.1f}%" if name == "accuracy" else "{:.2f}"
    interval = f" ({form} to {form})".format(*figure.interval) if figure.interval else ""
    return f"{AGREEMENT[name]} {form.format(figure.score)}{interval}"
