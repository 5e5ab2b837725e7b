"""Responses API requests."""

from typing import Any

from coatcheck.errors import InvalidInputError
from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.base import Kept, StreamReader, Wire
from coatcheck_proxy.wire.openai.responses_reply import ANNOTATION, ITEM_SETTINGS, read_response
from coatcheck_proxy.wire.openai.responses_stream import ResponsesStream
from coatcheck_proxy.wire.openai.tools import (
    CONTAINER,
    drop_if_empty,
    read_choice,
    read_tool_changes,
    read_tools,
)
from coatcheck_proxy.wire.parts import Parts
from coatcheck_proxy.wire.rules import (
    REQUEST_SETTINGS,
    ROLES,
    Rule,
    as_role,
    call_id,
    content,
    each,
    fields,
    keep,
    kept,
    label,
    media,
    objects,
    opaque,
    text,
    walk,
    wrong_shape,
)


def _no_logprobs(parts: Parts, holder: Any, key: Any) -> None:
    """Replayed logprobs spell out text piece by piece, where no scan can read it. No model needs them."""
    holder[key] = []


def _conversation(parts: Parts, holder: Any, key: Any) -> None:
    (fields(kept("id")) if isinstance(holder[key], dict) else keep)(parts, holder, key)


def _variables(parts: Parts, holder: Any, key: Any) -> None:
    if not isinstance(holder[key], dict):
        raise wrong_shape(key, "an object")
    for name, value in holder[key].items():
        parts.labels.append(name)
        if isinstance(value, str):
            parts.add(holder[key], name, name)
        else:
            _CONTENT(parts, holder[key], name)


def _video(parts: Parts, holder: Any, key: Any) -> None:
    (media if isinstance(holder[key], dict) else text)(parts, holder, key)


_CONTENT = content(
    {"type": keep, **kept("text refusal", text), "annotations": each(ANNOTATION), "logprobs": _no_logprobs}
)
_ITEM: dict[str, Rule] = {
    **ITEM_SETTINGS,
    "call_id": call_id,
    **kept("content output outputs summary", _CONTENT),
    **kept("arguments parsed_arguments input code", text),
    **kept("pending_safety_checks acknowledged_safety_checks", each(fields(kept("id")))),
    "environment": CONTAINER,
}
_TOOL_ITEM = _ITEM | kept("name namespace server_label", label)
_ITEMS = {
    "image_generation_call": _ITEM
    | {"result": media, **kept("size quality background output_format action")},
    **dict.fromkeys(("additional_tools", "tool_search_output"), _ITEM | {"tools": opaque}),
    "configuration_update": _ITEM | {"tools": read_tool_changes, "reasoning": REQUEST_SETTINGS["reasoning"]},
    "video_read_call_output": _ITEM | {"output": _video},
}
_REQUEST: dict[str, Rule] = {
    **REQUEST_SETTINGS,
    **kept("input instructions tools tool_choice", opaque),
    "previous_response_id": keep,
    "conversation": _conversation,
    "text": fields({"format": text, "verbosity": keep}),
    "prompt": fields({**kept("id version"), "variables": as_role("user", _variables)}),
}


class Responses(Wire):
    route = "responses"
    has_text = True

    def read_request(self, body: Json, parts: Parts) -> None:
        if body.get("background") or body.get("background_options"):
            raise InvalidInputError(
                "Background mode is not supported: its result is fetched later, by a route that cannot be "
                "protected. Leave out `background`."
            )
        read_tools(parts, body, "tools", nested=False)
        if body.get("instructions") is not None:
            as_role("system", text)(parts, body, "instructions")
        if isinstance(body.get("input"), str):
            as_role("user", text)(parts, body, "input")
        else:
            for item in objects(body, "input"):
                _read_item(item, parts)
        parts.begin("")
        # After the items, which can add tools.
        read_choice(parts, body, "tool_choice", nested=False)
        if not parts.tools:
            drop_if_empty(parts, body, "tools", "tool_choice", "parallel_tool_calls")
        walk(parts, body, _REQUEST)

    def read_reply(self, body: Json, parts: Parts) -> None:
        read_response(body, parts)

    def stream(self) -> StreamReader:
        return ResponsesStream()

    def kept(self, body: Json) -> Kept:
        response, conversation = body.get("previous_response_id"), body.get("conversation")
        if isinstance(conversation, dict):
            conversation = conversation.get("id")
        if not (isinstance(response, str | None) and isinstance(conversation, str | None)):
            raise InvalidInputError("`previous_response_id` and `conversation` must be ids.")
        items = body["input"] if isinstance(body.get("input"), list) else ()
        compactions = tuple(str(item.get("id")) for item in items if item.get("type") == "compaction")
        return Kept(response or None, conversation or None, body.get("store") is not False, compactions)

    def item_ids(self, reply: Json) -> list[str]:
        return [item["id"] for item in objects(reply, "output") if isinstance(item.get("id"), str)]


def _read_item(item: Json, parts: Parts) -> None:
    kind = item.get("type") or ("message" if "role" in item else "item_reference")
    if not isinstance(kind, str):
        raise wrong_shape("type", "a string in every item")
    if kind == "item_reference" and isinstance(item.get("id"), str):
        parts.item_references.append(item["id"])
    elif kind in ("additional_tools", "tool_search_output"):
        read_tools(parts, item, "tools", nested=False)
    of_tool = "call_id" in item or "server_label" in item
    if kind == "message":
        parts.begin(ROLES.get(str(item.get("role")), "user"))
    else:
        # Whatever the model did not write itself came from outside, as a tool's result does.
        parts.begin("assistant" if kind in ("reasoning", "function_call", "custom_tool_call") else "tool")
    if kind.endswith("_output") and isinstance(item.get("call_id"), str):
        parts.results[parts.message] = item["call_id"]
    walk(parts, item, _ITEMS.get(kind, _TOOL_ITEM if of_tool else _ITEM))
