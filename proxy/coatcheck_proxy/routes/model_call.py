"""A model call from end to end: protect the request, call the provider, and send on what may be seen."""

import asyncio
from contextlib import closing, suppress
from functools import partial

from coatcheck import CoatcheckError
from coatcheck_proxy.agents.failures import failed_event
from coatcheck_proxy.asgi.connection import Connection
from coatcheck_proxy.asgi.stream_writer import StreamWriter
from coatcheck_proxy.clients.upstream import Response
from coatcheck_proxy.errors import as_reply_errors
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.reply import Reply
from coatcheck_proxy.pipeline.request import parse, prepare
from coatcheck_proxy.pipeline.signatures import call_until_accepted
from coatcheck_proxy.pipeline.stream import Relay, relay_whole
from coatcheck_proxy.routes.monitor import monitor_call
from coatcheck_proxy.routes.passing import PASSED_BYTES, pass_error, pass_json
from coatcheck_proxy.wire.base import Reader, Wire
from coatcheck_proxy.wire.sse import EventReader

_LARGE_EVENT = 16_384


async def call_model(wire: Wire, connection: Connection, context: Context) -> None:
    data = await connection.body.read()
    with connection.watched():
        request = await parse(context, data)
        target = connection.target(wire.route, wire.model(request.body))
        context = context.routed(wire.dialect, target.model)
        if context.profile.privacy.mode == "monitor":
            return await monitor_call(wire, connection, context, target, data, request)
        with closing(context.tokenizer()) as tokenizer:
            payload, scanned, wants_stream, reply = await prepare(
                context, tokenizer, wire, request, connection.headers
            )
            # A reply can take minutes, for which the request need not be kept.
            del data, request
            connection.body.shrink(len(payload))
            if context.profile.privacy.enabled:
                connection.report_protected()
            connection.model_called = True
            accepted = False
            send = partial(context.upstream.call, target, connection.headers, scanned=scanned)
            try:
                async with call_until_accepted(context, wire, send, payload) as response:
                    del payload
                    accepted = response.status < 400
                    await _answer(response, connection, wire, reply, wants_stream)
            finally:
                # A reply that failed must not cost the request its memory.
                if wire.has_prompt:
                    await reply.save(accepted=accepted)


async def _answer(
    response: Response, connection: Connection, wire: Wire, reply: Reply, wants_stream: bool
) -> None:
    connection.reply_headers += response.headers
    kind = response.content_type
    streamed = "event-stream" in kind or (wants_stream and "json" not in kind)
    if response.status >= 400:
        await pass_error(response, connection, reply.context, wire)
    elif not wire.has_text:
        await pass_json(response, connection, PASSED_BYTES)
    elif streamed and (reader := wire.stream()):
        await _stream(response, connection, wire, reader, reply)
    else:
        await _whole(response, connection, wire, reply, wants_stream)


async def _whole(
    response: Response, connection: Connection, wire: Wire, reply: Reply, wants_stream: bool
) -> None:
    profile = reply.context.profile
    data = await response.read(profile.limits.body_bytes)
    connection.record.lap("upstream")
    connection.record.note_usage(data)
    data, failure = await relay_whole(wire, reply, data, only_errors=wants_stream)
    connection.record.lap("restore")
    if failure:
        connection.record.code = "upstream_error"
        data = reply.context.upstream.without_keys(data)
    await connection.answer(502 if wants_stream else response.status, data)


async def _stream(
    response: Response, connection: Connection, wire: Wire, reader: Reader, reply: Reply
) -> None:
    profile, record = reply.context.profile, connection.record
    limits, agent = profile.limits, profile.tools.agent
    relay, events = Relay(wire, reader, reply), EventReader(limits.body_bytes, wire.dialect.failure_lines)
    writer = StreamWriter(connection, limits.keep_alive, limits.upstream_silence)
    connection.error_event = lambda error: relay.output() + reader.error(error) + failed_event(agent, error)
    if agent and agent.needs_failed_event:
        await connection.write(b"")  # from here on, an error is an event
    try:
        with writer, as_reply_errors():
            async for chunk in response.chunks:
                for data in events.feed(chunk):
                    record.note_usage(data)
                    if len(data) < _LARGE_EVENT:
                        relay.feed(data)
                    else:
                        await relay.feed_large(data)
                if reader.ended:
                    break
                if reply.restoration.unsaved:
                    await reply.save()
                await writer.write(relay.output())
            else:
                for data in events.finish():
                    record.note_usage(data)
                    relay.feed(data)
            record.lap("upstream")
            if not reader.failure:
                await relay.finish()
                record.lap("restore")
    finally:
        relay.close()
        await reply.save()
    last = relay.output()
    if reader.failure:
        record.code = "upstream_error"
        last += reply.context.upstream.without_keys(reader.error(reader.failure))
    with StreamWriter(connection, limits.keep_alive, limits.upstream_silence) as writer:
        await writer.write(last, last=True)
    if reader.ended and not reader.failure:
        # The end of the upstream's message follows at once. Reading it lets the connection be used again.
        with suppress(CoatcheckError, TimeoutError):
            async with asyncio.timeout(0.1):
                await anext(response.chunks, None)
