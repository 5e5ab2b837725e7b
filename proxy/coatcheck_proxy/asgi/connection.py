"""One client's request and its answer, straight on ASGI: this is the path of every model call."""

import asyncio
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from starlette.types import Message, Receive, Scope, Send

from coatcheck.errors import CoatcheckError, InvalidInputError, LimitError
from coatcheck_proxy.clients.upstream import Headers
from coatcheck_proxy.codec import Json, decode_object, encode
from coatcheck_proxy.errors import body_of, headers_of, status_of
from coatcheck_proxy.settings.server import LimitSettings
from coatcheck_proxy.telemetry.audit import Record

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_RETRY_HEADERS = (b"x-should-retry", b"retry-after")


class ClientGoneError(Exception):
    """There is nobody to answer. `code` is for the audit line."""

    def __init__(self, code: str = "client_disconnected") -> None:
        self.code = code


class Connection:
    def __init__(
        self, scope: Scope, receive: Receive, send: Send, limits: LimitSettings, record: Record
    ) -> None:
        self.scope = scope
        self.record = record
        self.headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        self.reply_headers: Headers = [(b"x-coatcheck-request-id", record.id.encode())]
        self.unsent = 0
        """Writes that wait for the client to read."""
        self.error_event: Callable[[Json], bytes] | None = None
        """Spells an error as the last event of a stream."""
        self._started = self._ended = False
        self._gone = ""
        self._receive = receive
        self._send = send
        self._limits = limits

    @property
    def credential(self) -> str | None:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        bearer = token.strip() if scheme.lower() == "bearer" else self.headers.get("authorization")
        return self.headers.get("api-key") or bearer or None

    async def body(self) -> bytes:
        limit = self._limits.body_bytes
        declared = self.headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > limit:
            raise _too_large()
        chunks: list[bytes] = []
        size, more = 0, True
        while more:
            message = await (self._receive_more() if chunks else self._receive())
            if message["type"] == "http.disconnect":
                raise ClientGoneError
            chunks.append(message.get("body", b""))
            size += len(chunks[-1])
            if size > limit:
                raise _too_large()
            more = message.get("more_body", False)
        encoding = self.headers.get("content-encoding", "identity").lower()
        if encoding == "identity":
            return b"".join(chunks)
        return await asyncio.to_thread(_decompress, b"".join(chunks), encoding, limit)

    async def _receive_more(self) -> Message:
        try:
            async with asyncio.timeout(self._limits.upstream_silence):
                return await self._receive()
        except TimeoutError:
            self.reply_headers.append((b"connection", b"close"))
            raise CoatcheckError(
                "The rest of the body did not come within `limits.upstream_silence`.", code="request_timeout"
            ) from None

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
            self.reply_headers = kept + headers_of(error)
            await self.answer(status_of(error), encode(body_of(error)))
        elif self.error_event and not (self._ended or self.unsent):
            await self.write(self.error_event(body_of(error)), last=True)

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


def parse_request(data: bytes, nesting: int) -> Json:
    try:
        return decode_object(data, nesting)
    except ValueError:
        raise InvalidInputError("The body must be a JSON object, in UTF-8.") from None


def _decompress(data: bytes, encoding: str, limit: int) -> bytes:
    if encoding not in ("gzip", "deflate", "zstd"):
        raise InvalidInputError("`Content-Encoding` must be gzip, deflate or zstd.")
    decompressor = zstd.ZstdDecompressor() if encoding == "zstd" else zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        body = decompressor.decompress(data, limit + 1)
    except (zlib.error, zstd.ZstdError):
        raise InvalidInputError(f"The body is not valid {encoding}.") from None
    if len(body) > limit:
        raise _too_large()
    return body


def _too_large() -> LimitError:
    return LimitError("The body is larger than `limits.body_bytes` allows.")
