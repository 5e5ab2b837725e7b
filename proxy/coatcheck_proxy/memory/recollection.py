"""The memory as one request of one caller uses it."""

import asyncio

from coatcheck_proxy.memory.entries import Entry
from coatcheck_proxy.memory.store import QUICK_ENTRIES, Memory
from coatcheck_proxy.memory.texts import Marks, Texts
from coatcheck_proxy.memory.values import Values


class Recollection:
    """What `values` and `texts` note is kept only by `save`, so a request that went nowhere leaves no trace."""

    def __init__(self, memory: Memory, caller: str, marks: Marks) -> None:
        self._memory = memory
        self._hasher = memory.hasher(caller)
        self._pending: list[Entry] = []
        self.values = Values(memory, self._hasher, self._pending)
        self.texts = Texts(memory, self._hasher, self._pending, marks)

    async def refresh(self) -> None:
        await self._memory.refresh(self._hasher.shares)

    async def save(self) -> None:
        if self.values.unwritten > QUICK_ENTRIES:
            await asyncio.to_thread(self.values.write)
        else:
            self.values.write()
        entries = self._pending.copy()
        self._pending.clear()
        await self._memory.add(self._hasher.shares, entries)
