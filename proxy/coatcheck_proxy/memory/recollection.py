"""The memory as one request of one caller uses it."""

import asyncio

from coatcheck_proxy.memory.entries import Entry
from coatcheck_proxy.memory.store import QUICK_ENTRIES, Memory
from coatcheck_proxy.memory.texts import Marks, Texts
from coatcheck_proxy.memory.values import Values


class Recollection:
    """What `values` and `texts` note is kept only by `save`."""

    def __init__(self, memory: Memory, caller: str, marks: Marks) -> None:
        self._memory = memory
        self._hasher = memory.hasher(caller)
        self._pending: list[Entry] = []
        self.values = Values(memory, self._hasher, self._pending)
        self.texts = Texts(memory, self._hasher, self._pending, marks)

    async def refresh(self) -> None:
        await self._memory.refresh(self._hasher.shares)

    async def save(self, *, texts: bool = True) -> None:
        """Without `texts`, for a request that the upstream did not take, only its values are kept."""
        if self.values.unwritten > QUICK_ENTRIES:
            await asyncio.to_thread(self.values.write)
        else:
            self.values.write()
        entries = [entry for entry in self._pending if texts or entry.length]
        self._pending.clear()
        await self._memory.add(self._hasher.shares, entries)
