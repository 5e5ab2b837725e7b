"""Where text and tool calls sit in a Messages reply."""

from typing import Any

from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import invalid_reply
from coatcheck_proxy.wire.anthropic.blocks import BY_TYPE, CITATION, block_fields
from coatcheck_proxy.wire.parts import Call
from coatcheck_proxy.wire.rules import (
    as_role,
    each,
    fields,
    identifiers,
    no_text,
    objects,
    read_elsewhere,
    same_rule,
    sealed,
    text,
)
from coatcheck_proxy.wire.walker import ReplyWalker, Rule


def error_of(body: Json) -> Json | None:
    """Gateways answer with OpenAI's errors too, which the SDK would not know for one."""
    error = body.get("error")
    if not (error or body.get("type") == "error"):
        return None
    if not isinstance(error, dict):
        error = {"message": error or body.get("message")}
    return body | {"type": "error", "error": {"type": "api_error", **error}}


def call_of(block: Json) -> Call | None:
    """An unknown block that looks like a call is treated as one, so that it gets no originals by default."""
    kind, name = block.get("type"), block.get("toolset_name") or block.get("name")
    if not isinstance(kind, str):
        raise invalid_reply("has a block without a type")
    if not (kind.endswith("tool_use") or "input" in block):
        return None
    if not isinstance(name, str):
        raise invalid_reply("has a tool call without a name")
    if kind.endswith("mcp_tool_use"):
        return Call(f"mcp.{block.get('server_name')}", hosted=True)
    if kind.endswith("server_tool_use"):
        # The provider's shell and editor are parts of one tool.
        return Call("code_execution" if name.endswith("_code_execution") else name, hosted=True)
    return Call(name)


def read_block(block: Json, walker: ReplyWalker) -> Call | None:
    call = call_of(block)
    if call is None:
        walker.walk(block, rules_of(block))
        return None
    walker.parts.calls.append(call)
    walker.call = call
    if block["type"] == "tool_use" and block.get("input") is not None:
        call.ids.append((block, "id"))
        call.arguments = walker.add(block, "input")
    walker.walk(block, _CALL if call.arguments else FIELDS)
    walker.call = None
    return call


def rules_of(block: Json) -> dict[str, Rule]:
    return _RULES.get(str(block.get("type")), FIELDS)


def _nested(walker: ReplyWalker, holder: Any, key: Any) -> None:
    if isinstance(holder[key], dict):
        walker.walk(holder[key], rules_of(holder[key]))
    else:
        text(walker, holder, key)


def _source(walker: ReplyWalker, holder: Any, key: Any) -> None:
    is_text = isinstance(holder[key], dict) and holder[key].get("type") == "text"
    fields(FIELDS | {"data": text if is_text else sealed})(walker, holder, key)


FIELDS = block_fields(_nested, fields(CITATION)) | {"source": _source, "tool": as_role("", text)}
_RULES = {kind: FIELDS | rules for kind, rules in BY_TYPE.items()}
_CALL = FIELDS | {"input": read_elsewhere}


def _top_block(walker: ReplyWalker, holder: Any, key: Any) -> None:
    if not isinstance(holder[key], dict):
        raise invalid_reply("has a block that is not an object")
    read_block(holder[key], walker)


MESSAGE: dict[str, Rule] = {
    **same_rule("id type role model stop_reason usage container context_management", no_text),
    **same_rule("diagnostics input_transformations request_id error", no_text),
    "content": read_elsewhere,
    "incomplete_content": each(_top_block),
    # It echoes the request.
    "stop_sequence": as_role("", text),
    "stop_details": fields(
        {
            **identifiers("type category recommended_model"),
            **same_rule("fallback_credit_token resumption", no_text),
        }
    ),
}


def read_message(body: Json, walker: ReplyWalker) -> None:
    for block in objects(body, "content"):
        read_block(block, walker)
    walker.walk(body, MESSAGE)
