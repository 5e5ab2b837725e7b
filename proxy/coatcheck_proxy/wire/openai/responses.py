"""Requests of the Responses API, and of its routes that count and compact a prompt."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

from coatcheck.errors import InvalidInputError
from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.attachments import Attachment
from coatcheck_proxy.wire.base import Reader, StoredHistory, StoredReply
from coatcheck_proxy.wire.openai.additions import note_in_responses, tool_schemas_in
from coatcheck_proxy.wire.openai.attachments import in_responses
from coatcheck_proxy.wire.openai.common import OpenAIWire
from coatcheck_proxy.wire.openai.fields import REQUEST_SETTINGS, ROLES, content, media
from coatcheck_proxy.wire.openai.responses_reply import (
    ANNOTATION,
    ITEM_SETTINGS,
    read_compacted,
    read_response,
)
from coatcheck_proxy.wire.openai.responses_stream import ResponsesStream
from coatcheck_proxy.wire.openai.tool_lists import drop_if_empty, list_changes, list_choice, list_tools
from coatcheck_proxy.wire.openai.tools import CONTAINER, read_changes, read_choice, read_tools
from coatcheck_proxy.wire.parts import Slot
from coatcheck_proxy.wire.rules import (
    as_role,
    call_id,
    each,
    fields,
    identifier,
    identifiers,
    label,
    number,
    objects,
    read_elsewhere,
    same_rule,
    schema,
    text,
    wrong_shape,
)
from coatcheck_proxy.wire.toolset import Toolset, full_name
from coatcheck_proxy.wire.walker import ReplyWalker, RequestWalker, Rule

_WITH_TOOLS = ("additional_tools", "tool_search_output")
_BY_ASSISTANT = ("reasoning", "function_call", "custom_tool_call")


def _no_logprobs(walker: RequestWalker, holder: Any, key: Any) -> None:
    """Replayed logprobs spell out text piece by piece, where no scan can read it. No model needs them."""
    holder[key] = []


def _conversation(walker: RequestWalker, holder: Any, key: Any) -> None:
    (fields(identifiers("id")) if isinstance(holder[key], dict) else identifier)(walker, holder, key)


def _variables(walker: RequestWalker, holder: Any, key: Any) -> None:
    if not isinstance(holder[key], dict):
        raise wrong_shape(key, "an object")
    for name, value in holder[key].items():
        walker.label(name)
        if isinstance(value, str):
            walker.add(holder[key], name).context = name
        else:
            _CONTENT(walker, holder[key], name)


def _video(walker: RequestWalker, holder: Any, key: Any) -> None:
    (media if isinstance(holder[key], dict) else text)(walker, holder, key)


_CONTENT = content(
    {**same_rule("text refusal", text), "annotations": each(ANNOTATION), "logprobs": _no_logprobs}
)
_ITEM: dict[str, Rule] = {
    **ITEM_SETTINGS,
    "call_id": call_id,
    **same_rule("content output outputs summary", _CONTENT),
    **same_rule("arguments parsed_arguments input code", text),
    **same_rule("pending_safety_checks acknowledged_safety_checks", each(fields(identifiers("id")))),
    "environment": CONTAINER,
    "max_output_length": number,
}
_TOOL_ITEM = _ITEM | same_rule("name namespace server_label", label)
_ITEMS: dict[str, dict[str, Rule]] = {
    "image_generation_call": {
        **_ITEM,
        "result": media,
        **identifiers("size quality background output_format action"),
    },
    **dict.fromkeys(_WITH_TOOLS, _ITEM | {"tools": read_elsewhere}),
    "configuration_update": _ITEM | {"tools": read_changes, "reasoning": REQUEST_SETTINGS["reasoning"]},
    "mcp_list_tools": _TOOL_ITEM | {"tools": schema},
    "video_read_call_output": _ITEM | {"output": _video},
}
_REQUEST: dict[str, Rule] = {
    **REQUEST_SETTINGS,
    **same_rule("input instructions tools tool_choice", read_elsewhere),
    "previous_response_id": identifier,
    "conversation": _conversation,
    "context_management": each(fields({"type": identifier, "compact_threshold": number})),
    "text": fields({"format": schema, "verbosity": identifier}),
    "prompt": fields({**identifiers("id version"), "variables": as_role("user", _variables)}),
}


class _Prompt(OpenAIWire):
    """The three routes take the same prompt."""

    def list_tools(self, body: Json, toolset: Toolset) -> None:
        list_tools(toolset, body, "tools", nested=False)
        listing = [item for item in _items(body) if item.get("type") in _WITH_TOOLS]
        changes = [item.get("tools") for item in _items(body) if item.get("type") == "configuration_update"]
        for item in listing:
            list_tools(toolset, item, "tools", nested=False)
        for change in changes:
            if change is not None:
                list_changes(toolset, change)
        list_choice(toolset, body, "tool_choice", nested=False)

        def drop_settings() -> None:
            added = (change.get("add") or change.get("replace") for change in changes if change)
            if not (any(item.get("tools") for item in listing) or any(added)):
                drop_if_empty(body, "tools", "tool_choice", "parallel_tool_calls")

        toolset.mend(drop_settings)

    def add_note(self, body: Json, note: str, *, apart: bool) -> None:
        note_in_responses(body, note, apart=apart)

    def tool_schemas(self, body: Json) -> Iterable[Slot]:
        for holder in (body, *_items(body)):
            tools = holder.get("tools")
            if holder is body or holder.get("type") in _WITH_TOOLS:
                yield from tool_schemas_in(tools)
            elif holder.get("type") == "configuration_update" and tools:
                yield from tool_schemas_in([*objects(tools, "add"), *objects(tools, "replace")])

    def attachments(self, body: Json, media: Sequence[Slot]) -> Iterable[Attachment]:
        return in_responses(body, media)

    def read_request(self, body: Json, walker: RequestWalker) -> None:
        if body.get("background") or body.get("background_options"):
            raise InvalidInputError(
                "Background mode is not supported: its result is fetched later, by a route that cannot be "
                "protected. Leave out `background`."
            )
        read_tools(walker, body, "tools", nested=False)
        if body.get("instructions") is not None:
            as_role("system", text)(walker, body, "instructions")
        if isinstance(body.get("input"), str):
            as_role("user", text)(walker, body, "input")
        for item in _items(body):
            _read_item(item, walker)
        walker.begin("")
        read_choice(walker, body, "tool_choice", nested=False)
        walker.walk(body, _REQUEST)

    def stored_history(self, body: Json) -> StoredHistory:
        previous, conversation = body.get("previous_response_id"), body.get("conversation")
        if isinstance(conversation, dict):
            conversation = conversation.get("id")
        if not (isinstance(previous, str | None) and isinstance(conversation, str | None)):
            raise InvalidInputError("`previous_response_id` and `conversation` must be ids.")
        items = _items(body)
        references = [item["id"] for item in items if _kind(item) == "item_reference" and _has_id(item)]
        summaries = [
            [_name_of_summary(item), *([item["id"]] if _has_id(item) else [])]
            for item in items
            if _is_summary(item)
        ]
        store = isinstance(self, Responses) and body.get("store") is not False
        return StoredHistory(previous or None, conversation or None, store, references, summaries)

    def stored_reply(self, reply: Json) -> StoredReply:
        items = objects(reply, "output")
        ids = [item["id"] for item in items if _has_id(item)]
        return StoredReply(
            reply["id"] if _has_id(reply) else None,
            ids,
            [_name_of_summary(item) for item in items if _is_summary(item)],
        )


class Responses(_Prompt):
    route = "responses"
    has_text = True

    def read_reply(self, body: Json, walker: ReplyWalker) -> None:
        read_response(body, walker)

    def stream(self) -> Reader:
        return ResponsesStream()


class Compaction(_Prompt):
    route = "responses/compact"
    has_text = True

    def read_reply(self, body: Json, walker: ReplyWalker) -> None:
        read_compacted(body, walker)


class InputTokens(_Prompt):
    route = "responses/input_tokens"


def _items(body: Json) -> list[Json]:
    return [] if isinstance(body.get("input"), str) else objects(body, "input")


def _has_id(item: Json) -> bool:
    return isinstance(item.get("id"), str)


def _kind(item: Json) -> str:
    kind = item.get("type") or ("message" if "role" in item else "item_reference")
    if not isinstance(kind, str):
        raise wrong_shape("type", "a string in every item")
    return kind


def _is_summary(item: Json) -> bool:
    return item.get("type") == "compaction"


def _name_of_summary(item: Json) -> str:
    """By its content, since it may come back without its id."""
    return hashlib.sha256(str(item.get("encrypted_content")).encode(errors="surrogatepass")).hexdigest()


def _read_item(item: Json, walker: RequestWalker) -> None:
    kind, call = _kind(item), item.get("call_id")
    if kind in _WITH_TOOLS:
        read_tools(walker, item, "tools", nested=False)
    if kind == "message":
        walker.begin(ROLES.get(str(item.get("role")), "user"))
    elif kind in _BY_ASSISTANT:
        walker.begin("assistant")
    else:
        # All else is inspected as if it came from outside, as a tool's result does.
        answers = call if kind.endswith("_output") and isinstance(call, str) else None
        walker.begin("tool", by_model=kind.endswith("_call"), answers=answers)
    if kind.endswith("_call") and isinstance(call, str):
        walker.parts.called[call] = full_name(str(item.get("name", kind)), item.get("namespace"))
    first = len(walker.parts.texts)
    walker.walk(item, _ITEMS.get(kind, _TOOL_ITEM if "call_id" in item or "server_label" in item else _ITEM))
    if kind == "reasoning" and item.get("encrypted_content"):
        for added in walker.parts.texts[first:]:
            added.signed = True
