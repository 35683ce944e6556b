"""The hidden file beside an output that records finished rows as they come."""

import json
import logging
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from wordsight.errors import UsageError
from wordsight.files.cache import is_damage
from wordsight.files.folders import JOURNAL_MARK
from wordsight.files.images import content_hash, file_stamp
from wordsight.files.tables.reading import Row
from wordsight.runs.fingerprints import carried_over

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
# The exclusive lock keeps a second run out, and ends with the process however that ends.
_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
BEGIN EXCLUSIVE;
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, row BLOB);
CREATE TABLE IF NOT EXISTS hashes (path BLOB PRIMARY KEY, stamp TEXT, sha256 TEXT);
CREATE TABLE IF NOT EXISTS this_run (place INTEGER PRIMARY KEY, name TEXT, key TEXT, row BLOB);
CREATE TABLE IF NOT EXISTS last_run (name TEXT, key TEXT, PRIMARY KEY (name, key)) WITHOUT ROWID;
COMMIT;
"""
_CHANGES = """
SELECT (SELECT count(*) FROM this_run WHERE name NOT IN (SELECT name FROM last_run)),
       (SELECT count(*) FROM this_run AS t WHERE name IN (SELECT name FROM last_run)
            AND NOT EXISTS (SELECT 1 FROM last_run WHERE name = t.name AND key = t.key)),
       (SELECT count(*) FROM last_run WHERE name NOT IN (SELECT name FROM this_run))
"""


def journal_path(output: Path) -> Path:
    output = output.resolve()
    return output.with_name(f".{output.name}{JOURNAL_MARK}")


class Journal:
    """Answers by content key, and the rows of the present run by their place in the input."""

    def __init__(self, output: Path) -> None:
        self.output = output
        self.path = journal_path(output)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._open()
        except (sqlite3.DatabaseError, UnicodeError) as error:
            if not is_damage(error):
                raise
            log.warning("The journal %s was damaged, and is being rebuilt.", self.path)
            self._delete()
            self._open()
        if self.note("version") not in (None, FORMAT_VERSION):
            self._database.close()
            raise UsageError(f"{self.path} is another wordsight version's: choose another output")

    def _open(self) -> None:
        self._database = sqlite3.connect(self.path, timeout=1, check_same_thread=False)
        try:
            self._database.executescript(_SCHEMA)
            if self._value("PRAGMA quick_check(1)") != "ok":
                raise sqlite3.DatabaseError("damaged")
        except sqlite3.DatabaseError as error:
            self._database.close()
            if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                raise UsageError(f"another run is writing {self.output}") from error
            raise

    def close(self) -> None:
        is_unused = False
        with suppress(sqlite3.Error):
            is_unused = self.note("setup") is None
            self._database.commit()
        self._database.close()
        if is_unused:
            self._delete()

    def note(self, name: str) -> Any:
        return json.loads(self._value("SELECT value FROM notes WHERE name = ?", name) or "null")

    def set_notes(self, **notes: Any) -> None:
        rows = [(name, json.dumps(value)) for name, value in notes.items()]
        self._database.executemany("INSERT OR REPLACE INTO notes VALUES (?, ?)", rows)
        self._database.commit()

    def begin(self, setup: dict[str, Any], release: str, keep_answers: bool) -> None:
        self._database.execute("DELETE FROM this_run")
        if keep_answers:
            setup = carried_over(self.note("setup") or setup, setup) | setup
            release = self.note("release") or release  # that of the oldest answer
        else:
            self._database.execute("DELETE FROM answers")
            self._database.execute("DELETE FROM notes WHERE name = 'learnt'")
            self._database.execute("DELETE FROM last_run")
        self.set_notes(version=FORMAT_VERSION, release=release, setup=setup, finished=False)

    def answer_count(self) -> int:
        return int(self._value("SELECT count(*) FROM answers"))

    def answer(self, key: str) -> Row | None:
        packed = self._value("SELECT row FROM answers WHERE key = ?", key)
        try:
            return _unpack(packed) if packed else None
        except (zlib.error, TypeError):  # its checksum failed, so the row is done again
            return None

    def record(self, place: int, name: str, key: str, row: Row, is_new_answer: bool) -> None:
        packed = zlib.compress(json.dumps(row).encode(), 1)
        self._database.execute(
            "INSERT INTO this_run VALUES (?, ?, ?, ?)", (place, name, key, packed)
        )
        if is_new_answer:
            self._database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", (key, packed))
            self._database.commit()

    def rows(self, held: bool = False) -> Iterator[Row]:
        """Rows that are `held` stay in memory, compressed, and outlast the journal's closing."""
        found = self._database.execute("SELECT row FROM this_run ORDER BY place")
        return (_unpack(packed) for (packed,) in (found.fetchall() if held else found))

    def changes(self) -> tuple[int, int, int] | None:
        """How many rows are new, changed and removed since the last finished run, if any."""
        if not self._value("SELECT 1 FROM last_run"):
            return None
        new, changed, removed = self._database.execute(_CHANGES).fetchone()
        return new, changed, removed

    def knew_any(self, rows: Iterable[tuple[str, str]]) -> bool:
        """Whether earlier runs, if any, had one of these rows, by name or else by key."""
        return not self._value("SELECT 1 FROM answers") or any(
            self._value("SELECT 1 FROM last_run WHERE name = ?", name)
            or self._value("SELECT 1 FROM answers WHERE key = ?", key)
            for name, key in rows
        )

    def finish(self) -> None:
        self._database.execute("DELETE FROM last_run")
        self._database.execute("INSERT OR IGNORE INTO last_run SELECT name, key FROM this_run")
        self.set_notes(finished=True)

    def image_hash(self, image: Path) -> str:
        """A photo that has not been touched since the last run is not read again."""
        path, stamp = os.fsencode(image), file_stamp(image)
        known = self._value("SELECT sha256 FROM hashes WHERE path = ? AND stamp = ?", path, stamp)
        if known:
            return str(known)
        sha256 = content_hash(image)
        self._database.execute("REPLACE INTO hashes VALUES (?, ?, ?)", (path, stamp, sha256))
        return sha256

    def _value(self, query: str, *arguments: object) -> Any:
        row = self._database.execute(query, arguments).fetchone()
        return row[0] if row else None

    def _delete(self) -> None:
        for suffix in ("-wal", ""):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)


def _unpack(packed: bytes) -> Row:
    row: Row = json.loads(zlib.decompress(packed))
    return row
