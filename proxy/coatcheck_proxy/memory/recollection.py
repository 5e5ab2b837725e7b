"""The memory as one request of one caller uses it."""

import asyncio
from collections.abc import Sequence

from coatcheck_proxy.memory.entries import Entry
from coatcheck_proxy.memory.rotation import RotatedTexts, RotatedValues
from coatcheck_proxy.memory.store import QUICK_ENTRIES, Memory
from coatcheck_proxy.memory.texts import Marks, Texts
from coatcheck_proxy.memory.values import Values
from coatcheck_proxy.vault.vault import FormerId


class Recollection:
    """What `values` and `texts` note is kept only by `save`."""

    def __init__(self, memory: Memory, caller: str, marks: Marks, former: Sequence[FormerId] = ()) -> None:
        self._memory = memory
        self._hasher = memory.hasher(caller)
        self._pending: list[Entry] = []
        self.values = Values(memory, self._hasher, self._pending)
        self.texts = Texts(memory, self._hasher, self._pending, marks)
        self._former = {key: memory.former_hasher(key, id_) for key, id_ in former}
        if hashers := list(self._former.values()):
            self.values = RotatedValues(memory, self._hasher, self._pending, hashers)
            self.texts = RotatedTexts(memory, self._hasher, self._pending, marks, hashers)

    async def refresh(self) -> None:
        await self._memory.refresh(self._hasher.shares)
        for key, hasher in self._former.items():
            await self._memory.refresh(hasher.shares, key)

    async def save(self, *, texts: bool = True) -> None:
        """Without `texts`, for a request that the upstream did not take, only its values are kept."""
        if self.values.unwritten > QUICK_ENTRIES:
            await asyncio.to_thread(self.values.write)
        else:
            self.values.write()
        entries = [entry for entry in self._pending if texts or entry.length]
        self._pending.clear()
        await self._memory.add(self._hasher.shares, entries)
