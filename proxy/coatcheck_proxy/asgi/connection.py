"""One client's request and its answer, straight on ASGI: this is the path of every model call."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from starlette.types import Receive, Scope, Send

from coatcheck.errors import CoatcheckError
from coatcheck_proxy.asgi.bodies import Body, BodyBudget, ClientGoneError
from coatcheck_proxy.codec import Json, encode
from coatcheck_proxy.errors import headers_of
from coatcheck_proxy.telemetry.audit import Record
from coatcheck_proxy.wire.dialect import Dialect, Target
from coatcheck_proxy.wire.formats import dialect_of

_RETRY_HEADERS = (b"x-should-retry", b"retry-after")


class Connection:
    def __init__(
        self,
        scope: Scope,
        receive: Receive,
        send: Send,
        dialect: Dialect | None,
        budget: BodyBudget,
        record: Record,
    ) -> None:
        self.scope = scope
        self.record = record
        self.headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        self.dialect = dialect or dialect_of(self.headers)
        for name in self.dialect.list_headers:
            if name in self.headers:
                lines = (value for key, value in scope["headers"] if key == name.encode())
                self.headers[name] = b",".join(lines).decode("latin-1")
        self.reply_headers = [(b"x-coatcheck-request-id", record.id.encode())]
        self.body = Body(receive, self.headers, budget)
        self.model_called = False
        self.unsent = 0
        """Writes that wait for the client to read."""
        self.error_event: Callable[[Json], bytes] | None = None
        """Spells an error as the last event of a stream."""
        self._started = self._ended = False
        self._gone = ""
        self._receive = receive
        self._send = send

    @property
    def credential(self) -> str | None:
        return self.dialect.credential(self.headers)

    def target(self, route: str, model: str | None) -> Target:
        return self.dialect.target(route, model, self.scope["path_params"], self.scope["query_string"])

    @contextmanager
    def watched(self) -> Iterator[None]:
        """After the body was read: a disconnect stops whatever runs inside."""
        task = asyncio.current_task()
        assert task is not None
        self._task = task

        async def watch() -> None:
            await self._receive()
            if not self._ended:
                self.abandon("client_disconnected")

        watcher = asyncio.create_task(watch())
        try:
            yield
        except asyncio.CancelledError:
            if self._gone and task.uncancel() == 0:
                raise ClientGoneError(self._gone) from None
            raise
        finally:
            watcher.cancel()

    def abandon(self, code: str) -> None:
        """Stops what runs inside `watched`."""
        if not self._gone:
            self._gone = code
            self._task.cancel()

    def report_protected(self) -> None:
        counts = ",".join(f"{type_}={count}" for type_, count in sorted(self.record.protected().items()))
        self.reply_headers.append((b"x-coatcheck-protected", counts.encode()))

    async def answer(self, status: int, body: bytes, content_type: str = "application/json") -> None:
        self.reply_headers.append((b"content-length", b"%d" % len(body)))
        await self.write(body, last=True, status=status, content_type=content_type)

    async def refuse(self, error: CoatcheckError) -> None:
        """With a status if there is still time for one, or else as a stream's last event."""
        if not self._started:
            # The upstream's advice on retrying was about its own reply.
            kept = [header for header in self.reply_headers if not header[0].startswith(_RETRY_HEADERS)]
            self.reply_headers = kept + headers_of(error, model_called=self.model_called)
            if error.code == "request_timeout":
                self.reply_headers.append((b"connection", b"close"))
            status, body = self.dialect.refusal(error, model_called=self.model_called)
            await self.answer(status, encode(body))
        elif self.error_event and not (self._ended or self.unsent):
            await self.write(self.error_event(self.dialect.error_body(error)), last=True)

    async def write(
        self, data: bytes, *, last: bool = False, status: int = 200, content_type: str = "text/event-stream"
    ) -> None:
        """The head goes out with the first data, so that an error before that gets its own status."""
        self.unsent += 1
        if not self._started:
            self._started = True
            self.record.status = status
            headers = [*self.reply_headers, (b"content-type", content_type.encode("latin-1", "replace"))]
            if not last:
                headers += [(b"cache-control", b"no-cache"), (b"x-accel-buffering", b"no")]
            await self._send({"type": "http.response.start", "status": status, "headers": headers})
        self._ended = last
        await self._send({"type": "http.response.body", "body": data, "more_body": not last})
        self.unsent -= 1
