"""Where a worker's memory lies: in the state folder, or in the process with a journal in Redis beside it."""

import asyncio
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Literal

from coatcheck import ConfigurationError
from coatcheck_proxy.memory.entries import Entry, Shares
from coatcheck_proxy.memory.journal import Journal
from coatcheck_proxy.memory.sieve import Sieve
from coatcheck_proxy.memory.state import warn_not_lasting
from coatcheck_proxy.memory.table import NewerFormatError, Table
from coatcheck_proxy.settings.vault import VaultSettings
from coatcheck_proxy.vault import VaultUnavailableError

log = logging.getLogger("coatcheck")

Trouble = Literal["not_shared", "not_stored", "evicted"]

# An entry is written anew once this part of its time has passed, and lasts that much longer to make up for it.
_RENEWAL = 1 / 30
# Anchors of entries that are gone stay in the sieve, so it is built anew after this many more.
_SIEVE_GROWTH = 2_000_000
_QUICK_ENTRIES = 100
_SECONDS_BETWEEN_WARNINGS = 60
_DAMAGED = "The memory in {} is damaged. Restore the file, or delete it: what was protected so far is then forgotten."


class Memory:
    """It can be read from any thread. `count` hears of every promise that is at risk."""

    def __init__(
        self,
        key: bytes,
        settings: VaultSettings,
        path: Path | None = None,
        count: Callable[[Trouble, int], None] = lambda trouble, amount: None,
    ) -> None:
        self.key = key
        self._path = path
        self._count = count
        self._renew_after = settings.memory_ttl * _RENEWAL
        self._open = partial(
            Table, share_size=settings.memory_entries, ttl=settings.memory_ttl + self._renew_after
        )
        self._warned: dict[Trouble, float] = {}
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(1, "memory")
        self._journal = None
        if settings.url:
            from coatcheck_proxy.vault.redis import RedisStore

            store = RedisStore(settings.url.get_secret_value().strip(), settings.timeout)
            self._journal = Journal(store, key, settings, settings.memory_ttl + self._renew_after)
        self._file = self._open_file(path) if path else None
        self._tables = [self._file or self._open(None)]
        """A second one, in the process, takes what the file cannot."""
        self._clear_sieve()
        try:
            self.sieve()
        except VaultUnavailableError as error:
            raise ConfigurationError(error.message) from None

    def _open_file(self, path: Path) -> Table | None:
        try:
            return self._open(path)
        except NewerFormatError:
            raise ConfigurationError(
                f"The memory in {path} was written by a later Coatcheck; upgrade."
            ) from None
        except sqlite3.OperationalError as error:
            # Going on without a memory that has entries would forget them.
            if path.stat().st_size:
                raise ConfigurationError(f"The memory in {path} cannot be opened: {error}.") from None
            warn_not_lasting(path, error)
            return None
        except sqlite3.DatabaseError:
            raise ConfigurationError(_DAMAGED.format(path)) from None

    def is_fresh(self, entry: Entry) -> bool:
        return time.time() < entry.seen + self._renew_after

    def get(self, anchor: int, length: int, keys: Sequence[int]) -> dict[int, Entry]:
        with self._reading():
            found = [entry for table in self._tables for entry in table.get(anchor, length, keys)]
        return {entry.key: entry for entry in sorted(found, key=lambda entry: entry.seen)}

    def lengths(self, anchor: int) -> set[int]:
        with self._reading():
            return {length for table in self._tables for length in table.lengths(anchor)}

    def sieve(self) -> Sieve:
        """With every anchor that any process has written."""
        with self._lock, self._reading():
            if self._sieve.added > self._sieve_limit:
                self._clear_sieve()
            is_new = not self._cursors
            for table in self._tables:
                cursor = None
                while cursor != self._cursors.setdefault(table, 0):
                    cursor = self._cursors[table]
                    self._cursors[table], rows = table.anchors_after(cursor)
                    if rows:
                        self._sieve.add(rows)
            if is_new:
                self._sieve_limit += self._sieve.added
            return self._sieve

    def _clear_sieve(self) -> None:
        self._sieve, self._sieve_limit = Sieve(), _SIEVE_GROWTH
        self._cursors: dict[Table, int] = {}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError:
            log.error(_DAMAGED.format(self._path))
            raise VaultUnavailableError(_DAMAGED.format(self._path)) from None

    async def refresh(self, shares: Shares) -> None:
        """Takes in what other replicas remember of this caller."""
        if self._journal is None:
            return
        try:
            await self._journal.read(shares, partial(self._keep, shares))
        except VaultUnavailableError as error:
            self._report("not_shared", f"{error.message} This worker goes on with its own memory.")

    async def add(self, shares: Shares, entries: Sequence[Entry]) -> None:
        await self._keep(shares, entries)
        if self._journal is None or not (entries or self._journal.is_behind):
            return
        try:
            await self._journal.append(shares, entries)
        except VaultUnavailableError as error:
            self._report("not_shared", f"{error.message} This worker goes on with its own memory.")

    async def _keep(self, shares: Shares, entries: Sequence[Entry]) -> None:
        if self._file or len(entries) > _QUICK_ENTRIES:
            if entries:
                await asyncio.shield(asyncio.wrap_future(self._thread.submit(self._put, shares, entries)))
        elif entries:
            self._put(shares, entries)

    def _put(self, shares: Shares, entries: Sequence[Entry]) -> None:
        try:
            lost = self._tables[0].put(shares, entries)
        except sqlite3.DatabaseError as error:
            self._report(
                "not_stored", f"Cannot write to {self._path} ({error}). A restart will forget what is new."
            )
            if len(self._tables) == 1:
                self._tables = [*self._tables, self._open(None)]
            lost = self._tables[1].put(shares, entries)
        if lost:
            self._report(
                "evicted", "Values were forgotten before their time; raise `vault.memory_entries`.", lost
            )

    def _report(self, trouble: Trouble, message: str, amount: int = 1) -> None:
        self._count(trouble, amount)
        if time.monotonic() >= self._warned.get(trouble, 0):
            self._warned[trouble] = time.monotonic() + _SECONDS_BETWEEN_WARNINGS
            log.warning("%s", message)

    async def close(self) -> None:
        await asyncio.to_thread(self._thread.shutdown)
        for table in self._tables:
            table.close()
        if self._journal:
            await self._journal.close()
