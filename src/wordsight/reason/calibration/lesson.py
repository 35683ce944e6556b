"""What the examples of a question teach about the spans that answer it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from wordsight.reason.calibration.conditional_logit import Choice, fit_clues
from wordsight.reason.examples.leakage import marks
from wordsight.records import Item, UsedExample

TRUST = "trust in "  # before a scorer's name: the clue whose weight changes that scorer's
_WORDING_SPREAD = 2.5
_TRUST_SPREAD = 0.3  # of a change in a scorer's weight


@dataclass(frozen=True)
class Shown:
    """An example whose answer was found on its page, or is that the page has none."""

    record: UsedExample
    marks: set[object]
    line: str  # that holds the answer
    choice: Choice


@dataclass
class Lesson:
    shown: Sequence[Shown] = ()
    _fits: dict[tuple[int, ...], dict[str, float]] = field(default_factory=dict)

    def usable_for(self, item: Item) -> list[Shown]:
        """Never the item itself."""
        own = marks(item, blind=False) if self.shown else set()
        return [each for each in self.shown if own.isdisjoint(each.marks)]

    def weights_for(self, item: Item) -> dict[str, float]:
        usable = self.usable_for(item)
        if (key := tuple(map(id, usable))) not in self._fits:
            choices = [each.choice for each in usable]
            self._fits[key] = fit_clues(choices, _spreads(choices)) if choices else {}
        return self._fits[key]


def _spreads(choices: Sequence[Choice]) -> dict[str, float]:
    """Only of the right answers' clues and the favourites', which keeps the fit small."""
    return {
        name: _TRUST_SPREAD if name.startswith(TRUST) else _WORDING_SPREAD
        for choice in choices
        for clues, is_right, offset in zip(*choice, strict=True)
        if is_right or offset == max(choice.offsets)
        for name in clues
    }
