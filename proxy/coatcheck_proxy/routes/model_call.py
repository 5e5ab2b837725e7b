"""A model call from end to end: protect the request, call the provider, and send on what may be seen."""

import asyncio
import re
from contextlib import ExitStack, closing, suppress
from functools import partial
from urllib.parse import parse_qs

from coatcheck import Caller, CoatcheckError, InvalidInputError
from coatcheck_proxy.asgi.connection import Connection
from coatcheck_proxy.asgi.stream_writer import StreamWriter
from coatcheck_proxy.clients.upstream import Reply, Target
from coatcheck_proxy.codec import Json, decode_object, encode
from coatcheck_proxy.errors import as_reply_errors, invalid_reply
from coatcheck_proxy.pipeline.reply import Outbound
from coatcheck_proxy.pipeline.request import Inbound
from coatcheck_proxy.pipeline.stream import Relay
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.wire.base import StreamReader, Wire
from coatcheck_proxy.wire.parts import Parts
from coatcheck_proxy.wire.sse import EventReader

_API_VERSION = re.compile(r"v1|preview|latest|\d{4}-\d\d-\d\d(?:-preview)?")
# A batch of 2,048 embeddings is far larger than any text.
_PASSED_BYTES = 512 * 1024 * 1024
_SHORTEST_KEY = 12


async def forward(wire: Wire, runtime: Runtime, connection: Connection, caller: Caller) -> None:
    data = await connection.body()
    with connection.watched(), ExitStack() as cleanup:
        inbound = Inbound(runtime, wire, caller, connection.record)
        payload, outbound = await inbound.protect(
            data, connection.headers.get("x-coatcheck-conversation"), cleanup
        )
        if runtime.settings.privacy.enabled:
            connection.report_protected()
        target = _target(wire.route, connection, inbound.body.get("model"))
        wants_stream = inbound.body.get("stream") is True
        del inbound, data
        async with runtime.upstream.call(target, connection.headers, payload) as reply:
            del payload
            connection.reply_headers += reply.headers
            streamed = "event-stream" in reply.content_type or (
                wants_stream and "json" not in reply.content_type
            )
            if reply.status >= 400:
                await _pass_error(reply, connection, runtime, outbound)
            elif not wire.has_text:
                await _pass(reply, connection, _PASSED_BYTES)
            elif streamed and (reader := wire.stream()):
                await _stream(reply, connection, reader, outbound)
            else:
                await _whole(reply, connection, wire, outbound, wants_stream)


async def list_models(runtime: Runtime, connection: Connection, caller: Caller) -> None:
    await connection.body()
    with connection.watched():
        async with runtime.upstream.call(_target("models", connection), connection.headers, None) as reply:
            connection.reply_headers += reply.headers
            if reply.status >= 400:
                await _pass_error(reply, connection, runtime)
            else:
                await _pass(reply, connection, runtime.settings.limits.body_bytes)


def _target(route: str, connection: Connection, model: object = None) -> Target:
    """Of the query string, which is not scanned, only Azure's version passes."""
    version = None
    if query := connection.scope["query_string"]:
        version = parse_qs(query.decode("latin-1")).get("api-version", [None])[0]
        if version is not None and not _API_VERSION.fullmatch(version):
            raise InvalidInputError("`api-version` must be a date, such as 2024-10-21.")
    deployment = connection.scope["path_params"].get("deployment", model)
    return Target(route, deployment if isinstance(deployment, str) else None, version)


async def _pass(reply: Reply, connection: Connection, max_bytes: int) -> None:
    body = await reply.read(max_bytes)
    connection.record.lap("upstream")
    if not body.lstrip().startswith((b"{", b"[")):
        raise invalid_reply("is not JSON")
    await connection.answer(reply.status, body)


async def _pass_error(
    reply: Reply, connection: Connection, runtime: Runtime, outbound: Outbound | None = None
) -> None:
    if reply.status >= 600:
        raise invalid_reply("has a status that HTTP does not know")
    body = await reply.read(runtime.settings.limits.body_bytes)
    connection.record.lap("upstream")
    connection.record.code = "upstream_error"
    if outbound and runtime.buffers and b'"failed_generation"' in body:
        with as_reply_errors():
            body = encode({"error": outbound.upstream_error(_parse(body, runtime).get("error"))})
    # Gateways quote the key that they refuse, and callers are not meant to have it.
    upstream = runtime.settings.upstream
    for secret in filter(None, (upstream.api_key, *upstream.headers.values())):
        key = secret.get_secret_value().strip().rpartition(" ")[2]
        if len(key) >= _SHORTEST_KEY:
            body = body.replace(key.encode(), b"[removed]")
    await connection.answer(reply.status, body, reply.content_type or "application/json")


def _parse(data: bytes, runtime: Runtime) -> Json:
    try:
        return decode_object(data, runtime.settings.limits.nesting)
    except ValueError:
        raise invalid_reply("is not a JSON object") from None


async def _whole(
    reply: Reply, connection: Connection, wire: Wire, outbound: Outbound, wants_stream: bool
) -> None:
    runtime = outbound.runtime
    data = await reply.read(runtime.settings.limits.body_bytes)
    connection.record.lap("upstream")
    parts = Parts()

    def read() -> Json:
        with as_reply_errors():
            body = _parse(data, runtime)
            wire.read_reply(body, parts)
        return body

    body = await runtime.lanes.run(read, 0, len(data))
    if outbound.upstream_error(body.get("error")):
        connection.record.code = "upstream_error"
    if wants_stream:
        # The SDK would find no event in it, and take that for an empty answer.
        if not body.get("error"):
            raise invalid_reply("is not the stream that was asked for")
        return await connection.answer(502, encode({"error": body["error"]}))
    await outbound.settle(parts, body)
    data = await runtime.lanes.run(partial(encode, body), 0, len(data))
    connection.record.lap("restore")
    await connection.answer(reply.status, data)


async def _stream(reply: Reply, connection: Connection, reader: StreamReader, outbound: Outbound) -> None:
    limits = outbound.runtime.settings.limits
    relay, events = Relay(reader, outbound), EventReader(limits.body_bytes)
    writer = StreamWriter(connection, limits.keep_alive, limits.upstream_silence)
    connection.error_event = lambda error: relay.output() + reader.error(error)
    with closing(relay), writer, as_reply_errors():
        async for chunk in reply.chunks:
            for data in events.feed(chunk):
                relay.feed(data)
            if relay.ended:
                break
            await writer.write(relay.output())
        else:
            for data in events.finish():
                relay.feed(data)
        connection.record.lap("upstream")
        await relay.finish()
        connection.record.lap("restore")
        connection.record.code = "upstream_error" if relay.failed else ""
        await writer.write(relay.output(), last=True)
    if relay.ended and not relay.failed:
        # The end of the upstream's message follows at once. Reading it lets the connection be used again.
        with suppress(CoatcheckError, TimeoutError):
            async with asyncio.timeout(0.1):
                await anext(reply.chunks, None)
