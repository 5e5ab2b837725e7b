"""Runs analysis off the event loop, in lanes by size, so that a huge prompt holds up only other huge ones."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from coatcheck.errors import CoatcheckError
from coatcheck_proxy.settings.server import LimitSettings

T = TypeVar("T")

_SMALL = 10_000
_MEDIUM = 200_000
# Text that the cache knows costs about this many times less than new text.
_CACHED = 20


class _Lane:
    def __init__(self, name: str, threads: int) -> None:
        self.pool = ThreadPoolExecutor(threads, f"analysis-{name}")
        self.requests = 0
        self.characters = 0


class Lanes:
    """The limits hold for each lane, so that huge prompts cannot use up the room of smaller ones."""

    def __init__(self, limits: LimitSettings, threads: int, *, instant: bool) -> None:
        self._limits = limits
        self._instant = instant
        self._small = _Lane("small", threads)
        self._medium = _Lane("medium", max(1, threads // 2))
        self._large = _Lane("large", 1)

    async def run(self, work: Callable[[], T], new: int, total: int = 0) -> T:
        """`new` characters go to the analyzers, out of `total`."""
        size = new + total // _CACHED
        if size <= _SMALL and (self._instant or not new):
            return work()  # quicker than the trip to another thread
        lane = self._small if size <= _SMALL else self._medium if size <= _MEDIUM else self._large
        if lane.requests >= self._limits.waiting_requests:
            raise _overloaded("limits.waiting_requests")
        if size > _SMALL and lane.characters and lane.characters + size > self._limits.waiting_characters:
            raise _overloaded("limits.waiting_characters")
        lane.requests += 1
        lane.characters += size
        job = [work]
        try:
            return await asyncio.get_running_loop().run_in_executor(lane.pool, lambda: job[0]())
        finally:
            lane.requests -= 1
            lane.characters -= size
            job.clear()  # a cancelled job stays in the pool's queue, where it must not keep its prompt

    def close(self) -> None:
        for lane in (self._small, self._medium, self._large):
            lane.pool.shutdown(wait=False, cancel_futures=True)


def _overloaded(setting: str) -> CoatcheckError:
    return CoatcheckError(
        f"Too much is waiting for analysis (`{setting}`); try again.", code="overloaded", phase="analysis"
    )
