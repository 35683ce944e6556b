"""Names for files and folders that are safe, and distinct, on every kind of disk."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pathvalidate import sanitize_filename

from wordsight.files.tables.rows import folded

_MOST_BYTES = 150  # of 255, which leaves room for a number, an extension and a draft's mark


def safe_name(text: str) -> str:
    """Tools skip what starts with a dot or two underscores."""
    readable = text.encode(errors="replace").decode()
    name = sanitize_filename(readable, "_", max_len=_MOST_BYTES).strip().rstrip(". ")
    return name if name and not name.startswith((".", "__")) else f"_{name.lstrip('._')}"


class Names:
    """Those of one folder, where two that differ only in case or Unicode form would collide."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(map(folded, taken))
        self._tried: Counter[str] = Counter()

    def new(self, stem: str, suffix: str = "") -> str:
        name = stem + suffix
        wanted = folded(name)
        while folded(name) in self._taken:
            self._tried[wanted] += 1
            name = f"{stem}-{self._tried[wanted] + 1}{suffix}"
        self._taken.add(folded(name))
        return name


def folder_names(labels: Iterable[str]) -> dict[str, str]:
    """By folded label. One that is safe as it stands keeps its name, whatever the others become."""
    spelt: dict[str, str] = {}
    for label in labels:
        spelt.setdefault(folded(label), label)
    names = Names()
    ordered = sorted(spelt.values(), key=lambda label: (safe_name(label) != label, label))
    return {folded(label): names.new(safe_name(label)) for label in ordered}


def listed(folder: Path) -> list[str]:
    return [path.name for path in folder.iterdir()] if folder.is_dir() else []
