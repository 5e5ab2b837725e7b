"""Where text and tool calls sit in a Responses reply, its items and their parts."""

from typing import Any

from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import invalid_reply
from coatcheck_proxy.wire.openai.chat_reply import offsets_in
from coatcheck_proxy.wire.openai.tool_lists import hosted_name
from coatcheck_proxy.wire.openai.tools import read_arguments
from coatcheck_proxy.wire.parts import Call
from coatcheck_proxy.wire.rules import (
    as_role,
    each,
    fields,
    identifier,
    identifiers,
    no_text,
    number,
    objects,
    read_elsewhere,
    same_rule,
    sealed,
    side,
    text,
)
from coatcheck_proxy.wire.toolset import full_name
from coatcheck_proxy.wire.walker import ReplyWalker, Rule

ITEM_SETTINGS: dict[str, Rule] = {
    **identifiers("type id call_id role status phase execution container_id approval_request_id created_by"),
    **identifiers("file_id video_id modalities deadline current_time"),
    **same_rule("encrypted_content fingerprint", sealed),
    "caller": fields(identifiers("type caller_id")),
}

_NAMED = {"function_call": "arguments", "custom_tool_call": "input"}
_AT_PROVIDER = frozenset(
    {"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "clock_call"}
)


ANNOTATION = fields(
    {**identifiers("type file_id container_id"), **same_rule("start_index end_index index", number)}
)


def read_part(walker: ReplyWalker, holder: Any, key: Any) -> None:
    part = holder[key]
    if not isinstance(part, dict):
        text(walker, holder, key)
        return
    if isinstance(part.get("text"), str):
        walker.add(part, "text").anchors = offsets_in(objects(part, "annotations"))
    rules = {"type": identifier, "refusal": text, "annotations": each(ANNOTATION), "logprobs": side}
    walker.walk(part, rules | {"text": read_elsewhere if isinstance(part.get("text"), str) else text})


_ITEM: dict[str, Rule] = {
    **ITEM_SETTINGS,
    **same_rule("content summary", each(read_part)),
    **same_rule("arguments code", text),
}
_CALL = _ITEM | identifiers("name namespace server_label")


def call_of(item: Json) -> Call | None:
    """An unknown item that looks like a call is treated as one, so that it gets no originals by default."""
    kind = item.get("type")
    if not isinstance(kind, str):
        raise invalid_reply("has an item without a type")
    if kind in _NAMED:
        if not isinstance(item.get("name"), str):
            raise invalid_reply("has a tool call without a name")
        return Call(full_name(item["name"], item.get("namespace")))
    if kind.startswith("mcp_") and "server_label" in item:
        return Call(f"mcp.{item['server_label']}", hosted=True)
    if kind == "program":
        return Call("programmatic_tool_calling", hosted=True)
    if kind.endswith("_output") or not (kind.endswith("_call") or "call_id" in item):
        return None
    environment = item.get("environment")
    in_container = isinstance(environment, dict) and environment.get("type") != "local"
    hosted = (
        kind in _AT_PROVIDER or in_container or item.get("execution") == "server" or "call_id" not in item
    )
    name = "video_read" if kind == "video_metadata_call" else hosted_name(kind.removesuffix("_call"))
    return Call(name, hosted=hosted)


def read_item(item: Json, walker: ReplyWalker, call: Call | None) -> None:
    walker.begin("assistant")
    walker.call = call
    rules = _ITEM if call is None else _CALL
    if call is not None and (key := _NAMED.get(item["type"])):
        call.ids.append((item, "call_id"))
        read_arguments(walker, call, item, key)
        rules = rules | {key: read_elsewhere}
    elif item["type"] == "image_generation_call":
        rules = rules | {"result": no_text}
    walker.walk(item, rules)
    walker.call = None


RESPONSE: dict[str, Rule] = {
    **same_rule(
        "id object model status usage tool_usage error incomplete_details service_tier truncation", no_text
    ),
    **same_rule("previous_response_id conversation reasoning prompt_cache_retention", no_text),
    **same_rule("prompt_cache_options prompt_cache_diagnostics input_transformations", no_text),
    "output": read_elsewhere,
    # These echo the request.
    **same_rule(
        "instructions metadata tools tool_choice text prompt user safety_identifier prompt_cache_key",
        as_role("", text),
    ),
}


def read_response(body: Json, walker: ReplyWalker) -> None:
    if "output" not in body and not body.get("error"):
        raise invalid_reply("has no output")
    walker.walk(body, RESPONSE)
    for item in objects(body, "output"):
        if call := call_of(item):
            walker.parts.calls.append(call)
        read_item(item, walker, call)


def read_compacted(body: Json, walker: ReplyWalker) -> None:
    """Its output is the application's own history. The calls in it were made and authorized before."""
    if "output" not in body and not body.get("error"):
        raise invalid_reply("has no output")
    walker.begin("")
    walker.walk(body, RESPONSE)
    for item in objects(body, "output"):
        walker.walk(item, _CALL)
