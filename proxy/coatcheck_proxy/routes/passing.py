"""An upstream's replies that go to the client as they are."""

from contextlib import suppress

from coatcheck_proxy.asgi.connection import Connection
from coatcheck_proxy.clients.upstream import Response
from coatcheck_proxy.codec import decode_object, encode
from coatcheck_proxy.errors import as_reply_errors, invalid_reply
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.wire.base import Wire

# A batch of 2,048 embeddings is far larger than any text.
PASSED_BYTES = 512 * 1024 * 1024


async def pass_json(response: Response, connection: Connection, max_bytes: int) -> None:
    body = await response.read(max_bytes)
    connection.record.lap("upstream")
    if not body.lstrip().startswith((b"{", b"[")):
        raise invalid_reply("is not JSON")
    connection.record.note_usage(body)
    await connection.answer(response.status, body)


async def pass_error(
    response: Response, connection: Connection, context: Context, wire: Wire | None = None
) -> None:
    """With a `wire`, what the model wrote is taken out if replies must be judged."""
    if response.status >= 600:
        raise invalid_reply("has a status that HTTP does not know")
    profile = context.profile
    body = await response.read(profile.limits.body_bytes)
    connection.record.lap("upstream")
    connection.record.code = "upstream_error"
    if wire and profile.buffers:
        with as_reply_errors(), suppress(ValueError):
            error = decode_object(body, profile.limits.nesting)
            if wire.drop_model_text(error):
                body = encode(error)
    body = context.upstream.without_keys(body)
    await connection.answer(response.status, body, response.content_type or "application/json")
