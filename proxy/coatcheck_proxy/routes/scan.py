"""`POST /v1/scan`: what the model would see of a text."""

from functools import partial

from coatcheck import Caller, Passage
from coatcheck_proxy.asgi.connection import Connection, parse_request
from coatcheck_proxy.codec import encode
from coatcheck_proxy.pipeline.dry_scan import describe
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.wire.rules import wrong_shape


async def scan(runtime: Runtime, connection: Connection, caller: Caller) -> None:
    text = parse_request(await connection.body(), runtime.settings.limits.nesting).get("text")
    if not isinstance(text, str):
        raise wrong_shape("text", "a string")
    with (
        connection.watched(),
        runtime.engine.session(caller=caller.id, observer=connection.record) as session,
    ):
        found = session.look_up([Passage(text)])
        [result] = await runtime.lanes.run(
            partial(session.tokenize_scan, found, "model"), found.pending, len(text)
        )
        connection.report_protected()
        await connection.answer(200, await runtime.lanes.run(lambda: encode(describe(result)), 0, len(text)))
