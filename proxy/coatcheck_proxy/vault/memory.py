"""The default store: this process's memory. No method yields, so each is atomic on the event loop.

Callers share it. When it is full, whoever holds most loses their oldest entry. Pinned entries are never
evicted, so they are limited as they come in: a caller must leave pinned room for others, and cannot grow
on them at the cost of callers who hold less.
"""

import heapq
import itertools
import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from coatcheck_proxy.vault.store import VaultUnavailableError

# What Python spends on an entry besides its bytes: address, tuples, and slots in the tables.
_OVERHEAD_BYTES = 400
# A caller may pin this many times the room that stays unpinned: nine tenths of the vault when alone.
_PINNED_TO_UNPINNED = 9
# Holdings up to this part of the vault count as equal, and the oldest entry among them goes first.
# Otherwise a crowd of idle callers would keep a busy one down to their own size.
_SMALL_PART = 1 / 64
# Up to this part, a caller gets room even if all others hold less.
_ASSURED_PART = 1 / 8
# A heap keeps outdated items until they outnumber the current ones by this many.
_SLACK = 64


class _Rank(NamedTuple):
    """A caller's place in the order of eviction. The least goes first."""

    minus_bytes: float
    oldest_serial: int
    caller: str


@dataclass(slots=True)
class _Share:
    """What one caller holds. It exists only while they hold something."""

    caller: str
    bytes: int = 0
    pinned_bytes: int = 0
    evictable: OrderedDict[str, int] = field(default_factory=OrderedDict)
    """Addresses and their serial numbers, oldest first."""
    rank: _Rank | None = None


class _Entry(NamedTuple):
    data: bytes
    expires: float
    pinned: bool
    share: _Share

    @property
    def size(self) -> int:
        return len(self.data) + _OVERHEAD_BYTES


class MemoryStore:
    def __init__(self, max_bytes: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._max_bytes = max_bytes
        self._clock = clock
        self._entries: dict[str, _Entry] = {}
        self._shares: dict[str, _Share] = {}
        self._expiries: list[tuple[float, str]] = []
        self._ranks: list[_Rank] = []
        self._serials = itertools.count()
        self._bytes = 0
        self._pinned_bytes = 0

    async def write(
        self, address: str, entry: bytes, ttl: float, *, caller: str, replace: bool, pinned: bool
    ) -> bool:
        self._expire()
        if address in self._entries and not replace:
            return False
        self._put(address, entry, ttl, caller, pinned)
        return True

    async def extend(self, address: str, more: bytes, ttl: float, *, caller: str, max_bytes: int) -> bool:
        self._expire()
        old = self._entries.get(address)
        data = old.data + more if old else more
        if len(data) > max_bytes:
            return False
        self._put(address, data, ttl, caller, pinned=False)
        return True

    async def read(self, addresses: Sequence[str]) -> list[bytes | None]:
        self._expire()
        return [entry.data if (entry := self._entries.get(address)) else None for address in addresses]

    async def delete(self, address: str) -> None:
        if address in self._entries:
            self._update(self._remove(address))

    async def ping(self) -> None:
        self._expire()

    async def close(self) -> None:
        for table in (self._entries, self._shares, self._expiries, self._ranks):
            table.clear()
        self._bytes = self._pinned_bytes = 0

    def _put(self, address: str, data: bytes, ttl: float, caller: str, pinned: bool) -> None:
        share = self._shares.get(caller) or _Share(caller)
        new = _Entry(data, self._clock() + ttl, pinned, share)
        share.rank = None  # From here to `_update`, the order of eviction holds only the other callers.
        try:
            self._admit(new, self._entries.get(address))
            if address in self._entries:
                self._remove(address)
            self._make_room(new)
            self._insert(address, new)
        finally:
            self._update(share)

    def _admit(self, new: _Entry, old: _Entry | None) -> None:
        """Raises if the entry may not have room. It decides before anything is evicted."""
        growth = new.size - (old.size if old and old.pinned else 0)
        # What the writer would hold after giving up all that it can.
        least = new.share.pinned_bytes + growth
        unpinned = self._max_bytes - self._pinned_bytes - growth
        refused = unpinned < 0 or (new.pinned and least > _PINNED_TO_UNPINNED * unpinned)
        displaces_others = self._bytes - new.share.bytes + least > self._max_bytes
        if displaces_others and least > _ASSURED_PART * self._max_bytes:
            rival = self._next_to_lose()
            refused = refused or rival is None or rival.bytes < least
        if refused:
            raise VaultUnavailableError(
                "This caller's share of the vault is full of entries that must not be lost. "
                "Raise vault.max_bytes, or set vault.url."
            )

    def _make_room(self, new: _Entry) -> None:
        writer = new.share
        while self._bytes + new.size > self._max_bytes:
            rival = self._next_to_lose()
            if rival is None or (writer.evictable and writer.bytes + new.size > self._weight(rival)):
                self._remove(next(iter(writer.evictable)))
            else:
                self._update(self._remove(next(iter(rival.evictable))))

    def _weight(self, share: _Share) -> float:
        return max(share.bytes, _SMALL_PART * self._max_bytes)

    def _next_to_lose(self) -> _Share | None:
        while self._ranks:
            rank = self._ranks[0]
            share = self._shares.get(rank.caller)
            if share is not None and share.rank is rank:
                return share
            heapq.heappop(self._ranks)
        return None

    def _insert(self, address: str, entry: _Entry) -> None:
        self._entries[address] = entry
        self._count(entry, entry.size)
        if not entry.pinned:
            entry.share.evictable[address] = next(self._serials)
        heapq.heappush(self._expiries, (entry.expires, address))
        if len(self._expiries) > 2 * len(self._entries) + _SLACK:
            self._expiries = sorted((held.expires, at) for at, held in self._entries.items())

    def _remove(self, address: str) -> _Share:
        entry = self._entries.pop(address)
        self._count(entry, -entry.size)
        entry.share.evictable.pop(address, None)
        return entry.share

    def _count(self, entry: _Entry, change: int) -> None:
        self._bytes += change
        entry.share.bytes += change
        if entry.pinned:
            self._pinned_bytes += change
            entry.share.pinned_bytes += change

    def _update(self, share: _Share) -> None:
        """Files a share that has changed, or forgets it if it is empty."""
        share.rank = None
        if not share.bytes:
            self._shares.pop(share.caller, None)
            return
        self._shares[share.caller] = share
        if share.evictable:
            share.rank = _Rank(-self._weight(share), next(iter(share.evictable.values())), share.caller)
            heapq.heappush(self._ranks, share.rank)
        if len(self._ranks) > 2 * len(self._shares) + _SLACK:
            self._ranks = sorted(other.rank for other in self._shares.values() if other.rank)

    def _expire(self) -> None:
        now = self._clock()
        while self._expiries and self._expiries[0][0] <= now:
            _, address = heapq.heappop(self._expiries)
            if (entry := self._entries.get(address)) is not None and entry.expires <= now:
                self._update(self._remove(address))
