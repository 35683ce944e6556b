"""The count that closes a run: every input is an answer, an error or a skip."""

from collections import Counter
from dataclasses import dataclass

from wordsight.records import Result


@dataclass
class Tally:
    answered: int = 0
    errors: int = 0
    reused: int = 0  # answered by an earlier run
    to_review: int = 0
    warned: int = 0
    first_warning: str | None = None
    first_error: str | None = None
    changes: tuple[int, int, int] | None = None  # new, changed, removed

    @property
    def rows(self) -> int:
        return self.answered + self.errors

    def add(self, result: Result) -> None:
        self.answered += result.status == "ok"
        self.errors += result.status != "ok"
        self.to_review += result.status == "ok" and result.needs_review
        self.warned += bool(result.warnings)
        self.first_warning = self.first_warning or next(iter(result.warnings), None)
        self.first_error = self.first_error or result.error

    def summary(self, skipped: Counter[str], verb: str = "answered") -> str:
        line = (
            f"{counted(self.rows + skipped.total(), 'input')} = {self.answered:,} {verb} + "
            f"{counted(self.errors, 'error')} + {skipped.total():,} skipped"
        )
        if skipped:
            kinds = ", ".join(f"{count:,} {kind}" for kind, count in skipped.most_common(5))
            line += f" (not images: {kinds})"
        sentences = [line]
        if self.changes:
            sentences.append(
                "Since the last run: {:,} new, {:,} changed, {:,} removed".format(*self.changes)
            )
        if self.reused:
            sentences.append(f"{self.reused:,} already done")
        if self.warned:
            sentences.append(f"{self.warned:,} with warnings")
        if self.to_review:
            sentences.append(f"{self.to_review:,} to review")
        return ". ".join(sentences) + "."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
