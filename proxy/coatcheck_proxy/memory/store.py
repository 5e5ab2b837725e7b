"""Where a worker's memory lies: in the state folder, or in the process with a journal in Redis beside it."""

import asyncio
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Literal

from coatcheck import ConfigurationError
from coatcheck_proxy.memory.entries import Entry, Shares
from coatcheck_proxy.memory.hashing import Hasher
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
QUICK_ENTRIES = 50
_CACHED_CALLERS = 1024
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
        self._tidying: Future[None] | None = None
        self.hasher = lru_cache(_CACHED_CALLERS)(partial(Hasher, key))
        self.former_hasher = lru_cache(_CACHED_CALLERS)(Hasher)
        self._journal = None
        if settings.url:
            from coatcheck_proxy.vault.redis import RedisStore

            store = RedisStore(settings.url.get_secret_value().strip(), settings.timeout)
            ttl = settings.memory_ttl + self._renew_after
            self._journal_under = cache(partial(Journal, store, settings=settings, ttl=ttl))
            self._journal = self._journal_under(key)
        self._tables = [(self._open_file(path) if path else None) or self._open(None)]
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

    def renew_before(self) -> float:
        """An entry that was last written before this time is written anew when it is used."""
        return max(time.time() - self._renew_after, self._journal.emptied_at if self._journal else 0)

    def get(self, keys: Sequence[int]) -> dict[int, Entry]:
        try:
            return {entry.key: entry for table in self._tables for entry in table.get(keys)}
        except sqlite3.DatabaseError:
            raise self._damaged() from None

    def lengths(self, anchors: Sequence[int]) -> set[tuple[int, int]]:
        try:
            return {pair for table in self._tables for pair in table.lengths(anchors)}
        except sqlite3.DatabaseError:
            raise self._damaged() from None

    def sieve(self) -> Sieve:
        """With every anchor that any process has written."""
        with self._lock:
            if self._sieve.added > self._sieve_limit:
                self._clear_sieve()
            is_new = not self._cursors
            try:
                for table in self._tables:
                    for cursor, rows in table.anchors_after(self._cursors.setdefault(table, 0)):
                        self._sieve.add(rows)
                        self._cursors[table] = cursor
            except sqlite3.DatabaseError:
                raise self._damaged() from None
            if is_new:
                self._sieve_limit += self._sieve.added
            return self._sieve

    def _clear_sieve(self) -> None:
        self._sieve, self._sieve_limit = Sieve(), _SIEVE_GROWTH
        self._cursors: dict[Table, int] = {}

    def _damaged(self) -> VaultUnavailableError:
        log.error("%s", _DAMAGED.format(self._path))
        return VaultUnavailableError(_DAMAGED.format(self._path))

    async def refresh(self, shares: Shares, key: bytes | None = None) -> None:
        """Takes in what other replicas remember of this caller, under the present `key` or an earlier one."""
        if self._journal is None:
            return
        try:
            await self._journal_under(key or self.key).read(shares, partial(self._keep, shares))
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
        table = self._tables[0]
        # A few entries take less than the trip to another thread, unless the database is busy or failing.
        if entries and (len(entries) > QUICK_ENTRIES or not table.put_at_once(shares, entries)):
            await asyncio.shield(asyncio.wrap_future(self._thread.submit(self._put, shares, entries)))
        if table.is_untidy and (self._tidying is None or self._tidying.done()):
            self._tidying = self._thread.submit(self._put, shares, ())

    def _put(self, shares: Shares, entries: Sequence[Entry]) -> None:
        try:
            self._tables[0].put(shares, entries)
            lost = self._tables[0].tidy()
        except sqlite3.DatabaseError as error:
            self._report(
                "not_stored", f"Cannot write to {self._path} ({error}). A restart will forget what is new."
            )
            if len(self._tables) == 1:
                self._tables = [*self._tables, self._open(None)]
            self._tables[1].put(shares, entries)
            lost = self._tables[1].tidy()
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
