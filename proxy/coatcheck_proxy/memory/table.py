"""Entries in SQLite: in a file that several processes can share, or in this process alone."""

import json
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from coatcheck_proxy.memory.entries import VERSION, Entry, Shares

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, share INTEGER NOT NULL, key INTEGER NOT NULL, anchor INTEGER NOT NULL,
    length INTEGER NOT NULL, data TEXT NOT NULL, seen REAL NOT NULL, UNIQUE (anchor, length, key));
CREATE INDEX IF NOT EXISTS by_share ON entries (share);
CREATE TABLE IF NOT EXISTS shares (share INTEGER PRIMARY KEY, entries INTEGER NOT NULL);
CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON entries BEGIN
    INSERT INTO shares VALUES (new.share, 1) ON CONFLICT DO UPDATE SET entries = entries + 1;
END;
CREATE TRIGGER IF NOT EXISTS removed AFTER DELETE ON entries BEGIN
    UPDATE shares SET entries = entries - 1 WHERE share = old.share;
END;
PRAGMA user_version = {VERSION};
"""
_GET = """
SELECT e.key, anchor, length, data, seen FROM json_each(?) AS wanted CROSS JOIN entries AS e
ON anchor = ? AND length = ? AND e.key = wanted.value WHERE seen > ?
"""
_BUSY_SECONDS = 5
_ROWS_AT_ONCE = 20_000
_SHARES_IN_ALL = 10
"""All callers together may hold this many full shares."""


class NewerFormatError(Exception):
    pass


class Table:
    """Ids rise with every write, so the lowest are the entries that were seen longest ago."""

    def __init__(self, path: Path | None, share_size: int, ttl: float) -> None:
        self._share_size = share_size
        self._ttl = ttl
        self._untidy = share_size
        self._writer = self._reader = _connect(path)
        self._writing = self._reading = threading.Lock()
        try:
            if self._writer.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                raise NewerFormatError
            # A write touches a dozen pages, so small ones make it cheaper.
            self._writer.execute("PRAGMA page_size = 1024")
            _use_log(self._writer)
            self._writer.executescript(f"BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")
        except BaseException:
            self._writer.close()
            raise
        if path is not None:
            # With a connection of its own, reading never waits for the disk or for another process.
            self._reader, self._reading = _connect(path), threading.Lock()

    def get(self, anchor: int, length: int, keys: Sequence[int]) -> list[Entry]:
        with self._reading:
            rows = self._reader.execute(_GET, (json.dumps(keys), anchor, length, time.time() - self._ttl))
            return list(map(Entry._make, rows))

    def lengths(self, anchor: int) -> Iterator[int]:
        """Of the values with this anchor. It steps from one to the next, since many values can begin alike."""
        length = 0
        while True:
            with self._reading:
                query = "SELECT min(length) FROM entries WHERE anchor = ? AND length > ?"
                [(length,)] = self._reader.execute(query, (anchor, length))
            if length is None:
                return
            yield length

    def anchors_after(self, after: int) -> tuple[int, list[tuple[int, int]]]:
        """Some of the anchors and lengths that were written after an id, and the id to go on from."""
        with self._reading:
            query = "SELECT id, anchor, length FROM entries WHERE id > ? ORDER BY id LIMIT ?"
            rows = self._reader.execute(query, (after, _ROWS_AT_ONCE)).fetchall()
        return rows[-1][0] if rows else after, [(anchor, length) for _, anchor, length in rows if length]

    def put(self, shares: Shares, entries: Sequence[Entry]) -> int:
        """Returns how many values had to go before their time to make room."""
        with self._writing, self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            rows = [(shares.of(entry), *entry) for entry in entries]
            self._writer.executemany("INSERT OR REPLACE INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)
            self._untidy += len(entries)
            if 100 * self._untidy < self._share_size:
                return 0
            self._untidy = 0
            self._expire()
            return self._evict()

    def _expire(self) -> None:
        query = "SELECT id FROM entries WHERE seen > ? ORDER BY id LIMIT 1"
        if first := self._writer.execute(query, (time.time() - self._ttl,)).fetchone():
            self._writer.execute("DELETE FROM entries WHERE id < ?", first)
        self._writer.execute("DELETE FROM shares WHERE entries = 0")

    def _evict(self) -> int:
        """Cuts every share to its size. If all together are still too many, the largest are cut further."""
        level = self._share_size
        total = "SELECT total(min(entries, ?)) FROM shares"
        while (
            level and self._writer.execute(total, (level,)).fetchone()[0] > _SHARES_IN_ALL * self._share_size
        ):
            level = level * 9 // 10
        lost = 0
        for share, held in self._writer.execute(
            "SELECT * FROM shares WHERE entries > ?", (level,)
        ).fetchall():
            oldest = "SELECT id FROM entries WHERE share = ? ORDER BY id LIMIT ?"
            query = f"DELETE FROM entries WHERE id IN ({oldest}) RETURNING length"
            lost += sum(
                length > 0 for (length,) in self._writer.execute(query, (share, held - max(level, 1)))
            )
        return lost

    def close(self) -> None:
        with self._reading:
            self._reader.close()
        with self._writing:
            self._writer.close()


def _connect(path: Path | None) -> sqlite3.Connection:
    connection = sqlite3.connect(
        path or ":memory:", _BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )
    # Without this, an entry that is replaced would be counted twice.
    connection.execute("PRAGMA recursive_triggers = ON")
    return connection


def _use_log(connection: sqlite3.Connection) -> None:
    """A write-ahead log keeps what a killed process had written, without a flush for every request."""
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # SQLite does not wait here for another process that is starting too.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA wal_autocheckpoint = 8000")
