"""Where the note goes in OpenAI's requests, and where their schemas sit."""

from collections.abc import Iterator
from itertools import takewhile

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.parts import Slot

_SYSTEM = ("system", "developer")


def note_in_chat(body: Json, note: str, *, apart: bool) -> None:
    """Many chat templates take only one system message, so it joins the one that is there."""
    messages = body["messages"]
    leading = list(takewhile(lambda message: message["role"] in _SYSTEM, messages))
    content = leading[-1].get("content") if leading and not apart else None
    if isinstance(content, str):
        leading[-1]["content"] = f"{content}\n\n{note}"
    elif isinstance(content, list):
        content.append({"type": "text", "text": note})
    else:
        messages.insert(len(leading), {"role": "system", "content": note})


def note_in_responses(body: Json, note: str, *, apart: bool) -> None:
    """An item would be stored and come again on the next turn, so `instructions` is the better place."""
    instructions, items = body.get("instructions"), body.get("input")
    goes_on = body.get("previous_response_id") or body.get("conversation")
    # A stored prompt has instructions of its own, which these would replace.
    if apart or (body.get("prompt") and not instructions):
        if isinstance(items, list) and not goes_on:
            leading = takewhile(lambda item: item.get("role") in _SYSTEM or "tools" in item, items)
            part = {"type": "input_text", "text": note}
            items.insert(len(list(leading)), {"type": "message", "role": "developer", "content": [part]})
    elif isinstance(instructions, str | None):
        body["instructions"] = f"{instructions}\n\n{note}" if instructions else note


def tool_schemas_in(tools: object) -> Iterator[Slot]:
    if not isinstance(tools, list):
        return
    for tool in tools:
        yield from schema_at(tool, "parameters")
        yield from schema_at(tool, "function", "parameters")
        yield from schema_at(tool, "definition", "parameters")
        if isinstance(tool, dict):
            yield from tool_schemas_in(tool.get("tools"))


def reply_schemas_in(body: Json) -> Iterator[Slot]:
    yield from schema_at(body, "response_format", "json_schema", "schema")
    yield from schema_at(body, "text", "format", "schema")
    # These are vLLM's and llama.cpp's.
    yield from schema_at(body, "response_format", "schema")
    yield from schema_at(body, "structured_outputs", "json")
    yield from schema_at(body, "guided_json")
    yield from schema_at(body, "json_schema")


def schema_at(holder: object, *path: str) -> Iterator[Slot]:
    for key in path[:-1]:
        holder = holder.get(key) if isinstance(holder, dict) else None
    if isinstance(holder, dict) and isinstance(holder.get(path[-1]), dict):
        yield holder, path[-1]
