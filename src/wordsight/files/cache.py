"""The content-keyed store under every model call."""

import hashlib
import json
import logging
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import platformdirs

log = logging.getLogger(__name__)
T = TypeVar("T")

FORMAT_VERSION = 1
FEATURES_MAX_BYTES = 4 * 2**30
_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used REAL, checksum INTEGER, value BLOB);
CREATE INDEX IF NOT EXISTS by_use ON entries (used);
"""
_ASKED_FOR = "key IN (SELECT value FROM json_each(?))"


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
    """Bytes by key, in one SQLite file that several threads and processes may share.

    It never fails a run: a damaged value is a miss, a damaged file is set aside, and a full or
    read-only disk only means that nothing is kept. Past `max_bytes`, the least recently used go.
    """

    def __init__(self, name: str, max_bytes: int | None = None) -> None:
        self.name = name
        self.path = results_folder() / f"{name}-v{FORMAT_VERSION}.sqlite"
        self.max_bytes = max_bytes

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        asked = json.dumps(list(keys))
        query = f"SELECT key, checksum, CAST(value AS BLOB) FROM entries WHERE {_ASKED_FOR}"
        rows = self._attempt(lambda database: database.execute(query, (asked,)).fetchall()) or []
        if rows and self.max_bytes:
            touch = f"UPDATE entries SET used = ? WHERE {_ASKED_FOR}"
            self._attempt(lambda database: database.execute(touch, (time.time(), asked)))
        return {key: value for key, checksum, value in rows if checksum == _checksum(key, value)}

    def put(self, entries: Mapping[str, bytes]) -> None:
        rows = [(key, time.time(), _checksum(key, value), value) for key, value in entries.items()]

        def insert(database: sqlite3.Connection) -> None:
            database.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
            oldest = "DELETE FROM entries WHERE rowid = (SELECT rowid FROM entries ORDER BY used)"
            while self.max_bytes and _bytes_in_use(database) > self.max_bytes:
                if not database.execute(oldest).rowcount:
                    break

        if rows:
            self._attempt(insert)

    def count(self) -> int:
        if not self.path.exists():
            return 0
        query = "SELECT count(*) FROM entries"
        return self._attempt(lambda database: database.execute(query).fetchone()[0]) or 0

    def size(self) -> int:
        return sum(path.stat().st_size for path in self._files())

    def clear(self) -> None:
        for path in self._files():
            path.unlink(missing_ok=True)

    def _files(self) -> list[Path]:
        """With its journal, and any copy that was set aside."""
        return sorted(self.path.parent.glob(f"{self.path.name}*"), reverse=True)

    def _rebuild(self) -> None:
        """Replies may have been paid for, so the file is kept, and what can be read is copied."""
        if _is_sound(self.path):  # another process was first
            return
        aside = self.path.rename(f"{self.path}.damaged-{time.time_ns()}")
        Path(f"{self.path}-journal").unlink(missing_ok=True)
        insert = "INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)"
        self._attempt(lambda new: new.executemany(insert, _readable_rows(aside)), retry=False)
        if self.max_bytes:  # too large to keep twice, and what it held can be computed again
            aside.unlink()
        kept = f" The old file is kept as {aside.name}." if aside.exists() else ""
        log.warning("The cache %s was damaged, and was rebuilt.%s", self.path, kept)

    def _attempt(self, work: Callable[[sqlite3.Connection], T], retry: bool = True) -> T | None:
        """One transaction on its own connection, which no thread or fork can then share."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
                database.executescript(f"PRAGMA synchronous = NORMAL; {_SCHEMA}")
                return work(database)
        except (sqlite3.DatabaseError, OSError, UnicodeError) as error:
            if retry and is_damage(error):
                from filelock import FileLock

                with suppress(OSError), FileLock(self.path.with_name("rebuilding.lock")):
                    self._rebuild()
                return self._attempt(work, retry=False)
            _warn_once(f"Going on without the cache {self.path}: {error}")
            return None


def is_damage(error: Exception) -> bool:
    """Whether SQLite failed on the file's content, and not on the disk or a lock."""
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return not isinstance(error, OSError) and code in damage


def replies_store() -> Store:
    """Model replies and text embeddings: small, costly to make, and never evicted."""
    return Store("replies")


def features_store() -> Store:
    """Image features: large, so capped on their own, where they cannot push out replies."""
    return Store("features", max_bytes=FEATURES_MAX_BYTES)


def _is_sound(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute("SELECT key, used, checksum, value FROM entries LIMIT 0")
            return bool(database.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")
    except (sqlite3.DatabaseError, UnicodeError) as error:
        return not is_damage(error)


def _readable_rows(path: Path) -> Iterator[tuple[object, ...]]:
    """One at a time, so that a bad page costs only the rows on it."""
    query = "SELECT key, used, checksum, value FROM entries WHERE rowid = ?"
    with closing(sqlite3.connect(path)) as database:
        rowids: set[int] = set()
        for listing in ("INDEXED BY by_use ORDER BY used", "ORDER BY rowid", "ORDER BY rowid DESC"):
            with suppress(sqlite3.DatabaseError, UnicodeError):
                rowids.update(
                    n for (n,) in database.execute(f"SELECT rowid FROM entries {listing}")
                )
        for rowid in sorted(rowids):
            with suppress(sqlite3.DatabaseError, UnicodeError):
                yield from database.execute(query, (rowid,)).fetchall()


def _checksum(key: str, value: bytes | None) -> int:
    return zlib.crc32(value or b"", zlib.crc32(key.encode()))


def _bytes_in_use(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
