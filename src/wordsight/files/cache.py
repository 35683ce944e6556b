"""The content-keyed store under every model call."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path

import platformdirs


def results_folder() -> Path:
    return Path(
        os.environ.get("WORDSIGHT_CACHE") or platformdirs.user_cache_path("wordsight") / "results"
    )


def weights_folder() -> Path:
    """Apart from the results, so that clearing those does not cost a conversion."""
    return Path(
        os.environ.get("WORDSIGHT_WEIGHTS") or platformdirs.user_cache_path("wordsight") / "weights"
    )


def cache_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Store:
    """Bytes by key, in one SQLite file that several threads and processes may share."""

    def __init__(self, name: str, max_bytes: int | None = None) -> None:
        self.path = results_folder() / f"{name}.sqlite"
        self.max_bytes = max_bytes

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        with closing(self._connect()) as database:
            query = "SELECT key, value FROM entries WHERE key IN (SELECT value FROM json_each(?))"
            return dict(database.execute(query, (json.dumps(list(keys)),)))

    def put(self, entries: Mapping[str, bytes]) -> None:
        with closing(self._connect()) as database, database:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?)", entries.items())

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(self.path, timeout=60)
        database.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB)")
        return database


def replies_store() -> Store:
    """Model replies and text embeddings: small, costly to make, and never evicted."""
    return Store("replies")


def features_store() -> Store:
    """Image features: large, so capped on their own, where they cannot push out replies."""
    return Store("features", max_bytes=4 * 2**30)
