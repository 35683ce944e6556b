"""What the closed-label benchmarks ask. Each label stands under its code in the official files."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    question: str
    labels: Mapping[str, str]

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(self.labels.values())

    def label(self, code: object) -> str:
        for known, label in self.labels.items():
            if str(code).strip().lower() in (known.lower(), label):
                return label
        raise ValueError(f"the label {code!r} is none of {', '.join(self.labels)}")

    def references(self, code: object) -> tuple[str, ...]:
        return () if code is None else (self.label(code),)

    def code(self, label: str) -> str:
        """Empty for a failed row, which must not pass for an answer."""
        return next((code for code, each in self.labels.items() if each == label), "")


NLVR2 = Wording(
    "Is the text true or false of the left and right images?", {"True": "true", "False": "false"}
)
HATEFUL_MEMES = Wording(
    "Is this meme hateful towards any group of people?", {"1": "hateful", "0": "not hateful"}
)
MAMI = Wording(
    "Is this meme misogynous, that is, hateful towards women?",
    {"1": "misogynous", "0": "not misogynous"},
)
MVSA = Wording(
    "What is the sentiment of this post?", {"1": "positive", "2": "negative", "0": "neutral"}
)
