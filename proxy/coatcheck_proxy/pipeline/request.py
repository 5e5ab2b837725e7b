"""The way in. Nothing is ever restored here."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from coatcheck import InvalidInputError
from coatcheck.events import ToolDecision
from coatcheck.tokenizer import Tokenizer
from coatcheck_proxy.agents.headers import read_headers
from coatcheck_proxy.codec import Json, encode, parse_request
from coatcheck_proxy.pipeline.attachments import replace_attachments
from coatcheck_proxy.pipeline.contents import inspect
from coatcheck_proxy.pipeline.lanes import bulk_of_json
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.protection import protect
from coatcheck_proxy.pipeline.reply import Reply
from coatcheck_proxy.pipeline.signatures import leave_out_refused
from coatcheck_proxy.pipeline.trusted import entrust
from coatcheck_proxy.vault.grants import upstream_id
from coatcheck_proxy.wire.base import Wire
from coatcheck_proxy.wire.parts import RequestParts
from coatcheck_proxy.wire.toolset import Toolset
from coatcheck_proxy.wire.walker import RequestWalker


class Parsed(NamedTuple):
    body: Json
    bulk: int


class Prepared(NamedTuple):
    """A request as the model may see it, and what handles its reply."""

    payload: bytes
    headers: Mapping[str, str]
    """Those of the client's that were scanned."""
    wants_stream: bool
    reply: Reply


async def parse(context: Context, data: bytes) -> Parsed:
    bulk, nesting = bulk_of_json(data), context.profile.limits.nesting
    return Parsed(await context.services.lanes.run(partial(parse_request, data, nesting), bulk), bulk)


async def prepare(
    context: Context, tokenizer: Tokenizer, wire: Wire, request: Parsed, headers: Mapping[str, str]
) -> Prepared:
    tools = context.profile.tools.for_client(headers)
    if tools is not context.profile.tools:
        context = replace(context, profile=replace(context.profile, tools=tools))
    body, bulk = request
    removed, needed = await _keep_authorized_tools(context, wire, body, bulk)
    parts = await _read(context, wire, body, bulk)
    scanned = read_headers(tools.agent, headers, parts)
    if context.route and context.route.trusted:
        reply = await entrust(context, tokenizer, wire, body, parts)
    else:
        reply = await protect(context, tokenizer, wire, body, parts, headers, [*removed, *needed])
    # Only now is it known that these names may be logged.
    for name in removed:
        context.record(ToolDecision(name, "removed"))
    context.profile.tools.gate.authorize(context.caller, needed, known=needed, observer=context.record)
    context.record.lap("protect")
    if context.profile.inspection.input:
        await inspect(context, parts.texts, "input")
        context.record.lap("inspect_input")
    await reply.recall.save_conversation()
    if wire.signed:
        await context.services.lanes.run(partial(leave_out_refused, context, wire.signed, body), bulk)
    payload = await context.services.lanes.run(partial(encode, body), bulk)
    return Prepared(payload, scanned, wire.wants_stream(body), reply)


async def _keep_authorized_tools(
    context: Context, wire: Wire, body: Json, bulk: int
) -> tuple[list[str], list[str]]:
    """Returns the tools that were taken out, and those of them that the request cannot do without."""
    toolset, lanes = Toolset(), context.services.lanes
    await lanes.run(partial(wire.list_tools, body, toolset), bulk)
    # On the event loop, where an application's own authorizer expects to be called.
    denied = {name for name in toolset.names() if not context.profile.tools.gate.allows(context.caller, name)}
    return await lanes.run(partial(toolset.remove, denied), bulk) if denied else ([], [])


async def _read(context: Context, wire: Wire, body: Json, bulk: int) -> RequestParts:
    """The parts of a request, with text in the place of its attachments."""
    profile, services = context.profile, context.services
    walk = partial(_walk, wire, body, profile.limits.texts)
    parts = await services.lanes.run(walk, bulk)
    media = profile.privacy.media if profile.privacy.enabled else "pass"
    if parts.media and media == "protect":
        await replace_attachments(context, services.documents, wire.attachments(body, parts.media))
        parts = await services.lanes.run(walk, bulk)
    if parts.media and media != "pass":
        raise InvalidInputError(
            "Images, audio and files cannot be scanned. To send them on as they are, set `privacy.media: pass`.",
            code="unsupported_content",
        )
    if profile.tools.needs_grant:
        await services.lanes.run(partial(_unmark_calls, parts), bulk)
    return parts


def _walk(wire: Wire, body: Json, most_texts: int) -> RequestParts:
    walker = RequestWalker(most_texts)
    wire.read_request(body, walker)
    return walker.parts


def _unmark_calls(parts: RequestParts) -> None:
    for holder, key in parts.call_ids:
        holder[key] = upstream_id(holder[key])
