"""Labels learned while reviewing. They are kept apart from the corrections, being no person's."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

from wordsight.errors import UsageError
from wordsight.files.atomic import replacing

FORMAT_VERSION = 1

Ranked: TypeAlias = list[tuple[str, float]]  # the likeliest labels, with their probabilities


def learned_path(corrections: Path, run: str) -> Path:
    """`run` is from the content of the results, so that no later run is overruled."""
    return corrections.with_name(f"{corrections.stem}-learned") / f"{run}.json"


def read_learned(path: Path) -> dict[int, Ranked]:
    """By entry number."""
    if not path.exists():
        return {}
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] == FORMAT_VERSION:
            return {int(number): ranked for number, ranked in stored["labels"].items()}
    except (ValueError, KeyError, TypeError):
        pass
    raise UsageError(f"cannot read {path}: delete it, and learn again in the app")


def write_learned(path: Path, labels: Mapping[int, Ranked]) -> None:
    if not labels:
        return path.unlink(missing_ok=True)
    with replacing(path) as draft:
        draft.write_text(json.dumps({"version": FORMAT_VERSION, "labels": labels}), "utf-8")
    return None
