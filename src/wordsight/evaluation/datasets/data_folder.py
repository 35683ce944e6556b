"""A benchmark's files, wherever unpacking has put them under one folder."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wordsight.errors import UsageError
from wordsight.files.tables.reading import json_records

MAX_DEPTH = 5  # NLVR2's training images lie deepest: nlvr2/data/images/train/12/


class DataFolder:
    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise UsageError(f"expected the benchmark's folder at {root}")
        self.root = root
        self._paths = _index(root)

    def has(self, name: str) -> bool:
        return name.lower() in self._paths

    def file(self, *names: str) -> Path:
        """The file with the first of these names that exists."""
        for name in names:
            match self._paths.get(name.lower(), []):
                case [only]:
                    return Path(only)
                case [first, second, *_]:
                    raise UsageError(f"found both {first} and {second}: give --data one's folder")
        raise UsageError(f"expected {' or '.join(names)} in {self.root} or a folder below it")

    def image(self, official_path: str) -> Path:
        """Where the image is, or else where it should be, for the message that says so."""
        found = self._paths.get(official_path.rpartition("/")[2].lower(), [])
        fitting = [path for path in found if path.replace(os.sep, "/").endswith(official_path)]
        return Path((fitting or found)[0]) if found else self.root / official_path


def _index(root: Path) -> dict[str, list[str]]:
    """The shallowest files of each name. Links are followed, as COCO is usually linked in."""
    paths: dict[str, list[str]] = {}
    folders = [str(root)]
    for _ in range(MAX_DEPTH + 1):
        level: dict[str, list[str]] = {}
        below: list[str] = []
        for folder in folders:
            _, subfolders, names = next(os.walk(folder), ("", [], []))
            below += [folder + os.sep + each for each in sorted(subfolders) if each[0] != "."]
            for name in names:
                level.setdefault(name.lower(), []).append(folder + os.sep + name)
        paths, folders = level | paths, below
    return paths


@contextmanager
def parsing(path: Path, layout: str = "the official layout") -> Iterator[None]:
    """Turn whatever a file of another shape raises into one line that names the file."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error
    except KeyError as error:
        raise UsageError(f"{path} does not have {layout}: {error} is missing") from error
    except (ValueError, TypeError, IndexError, AttributeError) as error:
        raise UsageError(f"{path} does not have {layout}: {error}") from error


def read_lines(path: Path) -> list[str]:
    # Not splitlines(), which also breaks at U+2028 inside a value.
    return [line for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]


def read_json_lines(path: Path) -> list[Any]:
    return [record for _, record in json_records(path, "utf-8")]


def check_split(split: str, known: Sequence[str]) -> None:
    if split not in known:
        raise UsageError(f"there is no split {split!r}; choose from {', '.join(known)}")
