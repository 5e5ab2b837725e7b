"""Where text and tool calls sit in a Responses reply, its items and their parts."""

from typing import Any

from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import invalid_reply
from coatcheck_proxy.wire.openai.tools import hosted_name
from coatcheck_proxy.wire.parts import Call, Parts
from coatcheck_proxy.wire.rules import (
    Rule,
    as_role,
    each,
    fields,
    keep,
    kept,
    objects,
    opaque,
    sealed,
    side,
    text,
    walk,
)

ITEM_SETTINGS: dict[str, Rule] = {
    **kept("type id call_id role status phase execution container_id approval_request_id created_by"),
    **kept("file_id video_id modalities deadline current_time"),
    **kept("encrypted_content fingerprint", sealed),
    "caller": fields(kept("type caller_id")),
}

_NAMED = {"function_call": "arguments", "custom_tool_call": "input"}
_AT_PROVIDER = frozenset(
    {"web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "clock_call"}
)


ANNOTATION = fields(kept("type file_id container_id"))


def read_part(parts: Parts, holder: Any, key: Any) -> None:
    part = holder[key]
    if not isinstance(part, dict):
        return text(parts, holder, key)
    if isinstance(part.get("text"), str):
        parts.add(part, "text").anchors = objects(part, "annotations")
    rules = {"type": keep, "refusal": text, "annotations": each(ANNOTATION), "logprobs": side}
    walk(parts, part, rules | {"text": opaque if isinstance(part.get("text"), str) else text})


_ITEM: dict[str, Rule] = {
    **ITEM_SETTINGS,
    **kept("content summary", each(read_part)),
    **kept("arguments code", text),
}
_CALL = _ITEM | kept("name namespace server_label")


def call_of(item: Json) -> Call | None:
    """An unknown item that looks like a call is treated as one, so that it gets no originals by default."""
    kind = item.get("type")
    if not isinstance(kind, str):
        raise invalid_reply("has an item without a type")
    if kind in _NAMED:
        if not isinstance(item.get("name"), str):
            raise invalid_reply("has a tool call without a name")
        return Call(f"{item['namespace']}.{item['name']}" if item.get("namespace") else item["name"])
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


def read_item(item: Json, parts: Parts, call: Call | None) -> None:
    parts.begin("assistant")
    parts.call = call
    rules = _ITEM if call is None else _CALL
    if call is not None and (key := _NAMED.get(item["type"])):
        call.ids.append((item, "call_id"))
        if item.get(key) is None:
            item[key] = ""
        call.arguments = parts.add(item, key)
        call.arguments.is_json = key == "arguments"
        rules = rules | {key: opaque}
    elif item["type"] == "image_generation_call":
        rules = rules | {"result": opaque}
    walk(parts, item, rules)
    parts.call = None


RESPONSE: dict[str, Rule] = {
    **kept(
        "id object model status usage tool_usage error incomplete_details service_tier truncation", opaque
    ),
    **kept("previous_response_id conversation reasoning output prompt_cache_retention", opaque),
    **kept("prompt_cache_options prompt_cache_diagnostics input_transformations", opaque),
    # These echo the request.
    **kept(
        "instructions metadata tools tool_choice text prompt user safety_identifier prompt_cache_key",
        as_role("", text),
    ),
}


def read_response(body: Json, parts: Parts) -> None:
    if "output" not in body and not body.get("error"):
        raise invalid_reply("has no output")
    parts.begin("assistant")
    walk(parts, body, RESPONSE)
    for item in objects(body, "output"):
        if call := call_of(item):
            parts.calls.append(call)
        read_item(item, parts, call)
