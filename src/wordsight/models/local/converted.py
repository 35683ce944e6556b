"""Files derived from a checkpoint: made once, atomically, and kept."""

import shutil
from collections.abc import Callable
from pathlib import Path

from wordsight.files.cache import cache_key, weights_folder
from wordsight.models.hub import Checkpoint

# Raise this when a change alters what is converted, or what a local model replies.
CONVERSION_VERSION = 2


def converted(checkpoint: Checkpoint, kind: str, make: Callable[[Path], None]) -> Path:
    """The folder that `make` filled, now or in an earlier run."""
    key = cache_key(checkpoint.revision, CONVERSION_VERSION)[:12]
    folder = weights_folder() / f"{Path(checkpoint.name).name}-{kind}-{key}"
    if folder.exists():
        return folder
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            partial = Path(f"{folder}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            make(partial)
            partial.rename(folder)
    return folder
