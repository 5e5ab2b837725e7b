"""`privacy.mode: monitor`: the traffic passes unchanged, and the pipeline runs on a copy, for the audit line."""

import math
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

from coatcheck import CoatcheckError, OutputPolicy
from coatcheck.inspection.runner import Inspection
from coatcheck_proxy.asgi.connection import Connection
from coatcheck_proxy.asgi.stream_writer import StreamWriter
from coatcheck_proxy.clients.upstream import Response
from coatcheck_proxy.errors import as_reply_errors, reported
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.reply import Reply
from coatcheck_proxy.pipeline.request import Parsed, parse, prepare
from coatcheck_proxy.pipeline.stream import Relay, relay_whole
from coatcheck_proxy.routes.passing import PASSED_BYTES, pass_error
from coatcheck_proxy.telemetry.audit import Record
from coatcheck_proxy.wire.base import Reader, Wire
from coatcheck_proxy.wire.dialect import Target
from coatcheck_proxy.wire.sse import EventReader

_HEADERS = [(b"x-coatcheck-mode", b"monitor"), (b"x-coatcheck-protected", b"nothing")]
_ERROR = re.compile(rb'"error":\s*["{]')


async def monitor_call(
    wire: Wire, connection: Connection, context: Context, target: Target, data: bytes, copy: Parsed
) -> None:
    record = context.record
    record.monitors = True
    connection.reply_headers += _HEADERS
    with ExitStack() as sessions:
        replies = await granting(context, wire, data, sessions)
        with _noting_refusal(record):
            tokenizer = sessions.enter_context(closing(context.tokenizer()))
            replies.append((await prepare(context, tokenizer, wire, copy, connection.headers)).reply)
        connection.model_called = True
        async with context.upstream.call(target, connection.headers, data) as response:
            connection.reply_headers += response.headers
            if response.status >= 400:
                await pass_error(response, connection, context)
            elif "event-stream" in response.content_type:
                await _stream(response, connection, context, wire, replies)
            else:
                await _whole(response, connection, context, wire, replies)


async def granting(context: Context, wire: Wire, data: bytes, sessions: ExitStack) -> list[Reply]:
    """A further copy that the policy neither refuses nor changes, if the callback needs grants for the real calls.

    It must see the reply first, since a call's id goes to the first grant.
    """
    if not (context.profile.tools.needs_grant and wire.has_text):
        return []
    plain = replace(unprotected(context), record=Record(context.record.route, None, None), trace=None)
    tokenizer = sessions.enter_context(closing(plain.tokenizer()))
    try:
        return [(await prepare(plain, tokenizer, wire, await parse(plain, data), {})).reply]
    except CoatcheckError:
        return []


def unprotected(context: Context) -> Context:
    """For the callback: it still runs only the tools that a caller may use, but leaves their results alone."""
    profile = context.profile
    if profile.privacy.mode != "monitor":
        return context
    return replace(
        context, profile=replace(profile.without_privacy(), output=OutputPolicy(), inspection=Inspection())
    )


@contextmanager
def _noting_refusal(record: Record) -> Iterator[None]:
    try:
        yield
    except Exception as failure:
        record.would_refuse = reported(failure).code


def _without_keys(context: Context, data: bytes) -> bytes:
    return context.upstream.without_keys(data) if _ERROR.search(data) else data


async def _whole(
    response: Response, connection: Connection, context: Context, wire: Wire, replies: list[Reply]
) -> None:
    record, body = context.record, await response.read(PASSED_BYTES)
    record.lap("upstream")
    record.note_usage(body)
    if wire.has_text:
        for reply in replies:
            with _noting_refusal(reply.context.record):
                await relay_whole(wire, reply, body)
    await connection.answer(
        response.status, _without_keys(context, body), response.content_type or "application/json"
    )


async def _stream(
    response: Response, connection: Connection, context: Context, wire: Wire, replies: list[Reply]
) -> None:
    record, limits = context.record, context.profile.limits
    events = EventReader(PASSED_BYTES, ())
    judges = [_Judge(wire, reader, reply) for reply in replies if (reader := wire.stream())]
    # No keep-alive comments: a chunk can end in the middle of an event.
    with StreamWriter(connection, math.inf, limits.upstream_silence) as writer:
        async for chunk in response.chunks:
            for data in events.feed(chunk):
                record.note_usage(data)
                for judge in judges:
                    await judge.take(data)
            await writer.write(_without_keys(context, chunk))
        record.lap("upstream")
        for last in (*events.finish(), None):
            for judge in judges:
                await judge.take(last)
        await writer.write(b"", last=True)


class _Judge:
    """Puts a stream through the pipeline, and drops what comes out."""

    def __init__(self, wire: Wire, reader: Reader, reply: Reply) -> None:
        self._reader = reader
        self._record = reply.context.record
        self._relay: Relay | None = Relay(wire, reader, reply)

    async def take(self, data: bytes | None) -> None:
        """`None` is the stream's end. It is judged before its last event passes, since a client may stop there."""
        relay, self._relay = self._relay, None
        if relay is None:
            return
        with _noting_refusal(self._record), as_reply_errors():
            if data is not None:
                await relay.feed_large(data)
                relay.output()
            if self._reader.failure:
                self._record.code = "upstream_error"
            elif data is None or self._reader.ended:
                await relay.finish()
            else:
                self._relay = relay
