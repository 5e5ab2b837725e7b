"""Writes a stream to a client."""

import asyncio
import time
from typing import Self

from coatcheck_proxy.asgi.connection import Connection


class StreamWriter:
    """Sends comments while there is nothing else to send, and gives up on a client that stops reading.

    One timer does both, so that a write needs no deadline of its own. Use it inside `Connection.watched`.
    """

    def __init__(self, connection: Connection, keep_alive: float, patience: float) -> None:
        self._connection = connection
        self._keep_alive = keep_alive
        self._patience = patience
        self._written = time.monotonic()
        self._comment: asyncio.Task[None] | None = None

    def __enter__(self) -> Self:
        self._look_again(self._keep_alive)
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        if self._comment:
            self._comment.cancel()

    def _look_again(self, seconds: float) -> None:
        self._timer = asyncio.get_running_loop().call_later(min(seconds, self._patience), self._look)

    def _look(self) -> None:
        idle = time.monotonic() - self._written
        if self._connection.unsent:
            if idle >= self._patience:
                return self._connection.abandon("client_stalled")
            return self._look_again(self._patience - idle)
        if idle >= 0.9 * self._keep_alive:  # a timer may fire a little early
            self._comment = asyncio.create_task(self.write(self._connection.dialect.keep_alive))
            idle = 0
        self._look_again(self._keep_alive - idle)

    async def write(self, data: bytes, *, last: bool = False) -> None:
        if last and self._comment:
            self._comment.cancel()
        if data or last:
            self._written = time.monotonic()
            await self._connection.write(data, last=last)
