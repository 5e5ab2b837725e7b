"""Goes on without signed reasoning that the provider refuses, because what came before it has changed.

No retry of the client's could mend that, so the request is sent again without it. The refused signatures are
remembered: later turns then leave out the same blocks, and the reasoning that follows them stays valid.
"""

import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial

from coatcheck_proxy.clients.upstream import Response
from coatcheck_proxy.codec import Json, encode, loads
from coatcheck_proxy.memory.entries import Entry
from coatcheck_proxy.pipeline.lanes import bulk_of_json
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.wire.base import Signed, Wire

Send = Callable[[bytes], AbstractAsyncContextManager[Response]]


def leave_out_refused(context: Context, signed: Signed, body: Json) -> None:
    """Call it last: the texts of those blocks still tell which tokens their conversation has."""
    if signatures := signed.signatures(body):
        by_key = dict(zip(_keys(context, signatures), signatures, strict=True))
        if refused := {by_key[key] for key in context.services.memory.get(list(by_key))}:
            signed.leave_out(body, refused)


@asynccontextmanager
async def call_until_accepted(
    context: Context, wire: Wire, send: Send, payload: bytes
) -> AsyncIterator[Response]:
    """The upstream's first answer that does not refuse a signature. Each further call has fewer of them."""
    signed = wire.signed
    while True:
        async with send(payload) as response:
            refused: Sequence[str] = ()
            answer = response
            if signed and response.status == 400:
                error = await response.read(context.profile.limits.body_bytes)
                answer = response._replace(chunks=_once(error))
                if signed.is_refusal(error):
                    work = partial(_without_refused, signed, payload, error)
                    payload, refused = await context.services.lanes.run(
                        work, bulk_of_json(payload), admitted=True
                    )
            if not refused:
                del payload  # a reply can take minutes
                yield answer
                return
        # Clients count the tokens of a part of their conversation too, which says nothing about the whole.
        if wire.has_text:
            await _remember(context, refused)


def _without_refused(signed: Signed, payload: bytes, error: bytes) -> tuple[bytes, Sequence[str]]:
    body = loads(payload.decode())
    refused = signed.refused(body, error)
    signed.leave_out(body, set(refused))
    return encode(body), refused


async def _remember(context: Context, signatures: Sequence[str]) -> None:
    memory = context.services.memory
    entries = [Entry(key, 0, 0, "", time.time()) for key in _keys(context, signatures)]
    await memory.add(memory.hasher(context.caller.id).shares, entries)


def _keys(context: Context, signatures: Sequence[str]) -> list[int]:
    hasher = context.services.memory.hasher(context.caller.id)
    return [hasher.key("refused signature", signature) for signature in signatures]


async def _once(data: bytes) -> AsyncIterator[bytes]:
    yield data
