"""`POST /v1/tool-calls/execute`: the callback that gives a tool its originals, or runs it."""

from functools import partial

from coatcheck import LimitError
from coatcheck_proxy.asgi.connection import Connection
from coatcheck_proxy.codec import encode, parse_request
from coatcheck_proxy.pipeline.lanes import bulk_of_json
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.tool_runs import answer_calls
from coatcheck_proxy.routes.monitor import unprotected
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.wire.base import ToolRequest
from coatcheck_proxy.wire.formats import read_tool_request
from coatcheck_proxy.wire.rules import objects, wrong_shape

MOST_CALLS = 128


async def execute(runtime: Runtime, connection: Connection, context: Context) -> None:
    async def recheck() -> Context:
        return unprotected(await runtime.admit(connection.credential, context.record))

    data = await connection.body.read()
    with connection.watched():
        read = partial(_read_calls, data, context.profile.limits.nesting)
        calls = await context.services.lanes.run(read, bulk_of_json(data))
        answer = await answer_calls(unprotected(context), calls, recheck)
        connection.report_protected()
        await connection.answer(200, encode(answer))


def _read_calls(data: bytes, nesting: int) -> list[ToolRequest]:
    entries = objects(parse_request(data, nesting), "tool_calls")
    if not entries:
        raise wrong_shape("tool_calls", "a list of at least one call")
    if len(entries) > MOST_CALLS:
        raise LimitError(f"One callback takes at most {MOST_CALLS} calls; send the rest in another.")
    return [read_tool_request(entry, nesting) for entry in entries]
