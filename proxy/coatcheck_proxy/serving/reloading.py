"""Reads the configuration again. Whatever goes wrong, the old policy stays in force."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from coatcheck_proxy.errors import reported
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.settings import Settings

log = logging.getLogger("coatcheck")

Load = Callable[[], Settings]


@contextmanager
def logging_failure() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = reported(error).message
        log.error("The configuration was not reloaded, and the old one stays in force:\n%s", cause)


class Reloader:
    def __init__(self, runtime: Runtime, load: Load) -> None:
        self._runtime = runtime
        self._load = load
        self._is_wanted = False
        self._task: asyncio.Task[None] | None = None

    def now(self) -> None:
        with logging_failure():
            self._runtime.enforce(self._runtime.next_policy(self._load()))

    def soon(self) -> None:
        """Beside the requests. Signals that come during a reload lead to one more."""
        self._is_wanted = True
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._reload())

    async def _reload(self) -> None:
        while self._is_wanted:
            self._is_wanted = False
            with logging_failure():
                await self._runtime.reload(await asyncio.to_thread(self._load))
