"""Where text and tool calls sit in a chat reply. A message and a streamed delta have the same shape."""

from collections.abc import Iterator
from typing import Any

from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import invalid_reply
from coatcheck_proxy.wire.parts import Call, Parts
from coatcheck_proxy.wire.rules import (
    Rule,
    as_role,
    fields,
    keep,
    kept,
    objects,
    opaque,
    side,
    text,
    unknown,
    walk,
)

Path = tuple[Any, ...]
"""Keys into a message. A list item is named by the pairs that identify it, since streams repeat them."""

CONTENT: Path = ("content",)

_PLAIN = "id object created model system_fingerprint service_tier obfuscation usage timings choices"
FRAME_KEYS = frozenset(_PLAIN.split())
FRAME: dict[str, Rule] = {
    **kept(f"{_PLAIN} error prompt_filter_results provider", opaque),
    "metadata": as_role("", text),
    "x_groq": fields(kept("id usage usage_breakdown error", opaque)),
}
CHOICE: dict[str, Rule] = {
    **kept("index message delta text finish_reason native_finish_reason content_filter_results", opaque),
    "logprobs": side,
}

_RUNNING = frozenset(
    {"content", "refusal", "reasoning", "reasoning_content", "reasoning_details", "audio", "thinking_blocks"}
    | {"text", "summary", "thinking", "transcript"}
)
_CONTROL = frozenset(
    {"role", "type", "id", "index", "format", "channel", "name", "tool_calls", "function_call"}
)
_WHOLE = frozenset({"signature", "thought_signature", "reasoning_opaque", "encrypted_content"})


def running_texts(node: Json, parts: Parts, path: Path = ()) -> Iterator[tuple[Path, Json, str]]:
    """The strings that a stream sends in pieces. All else goes to `parts`."""
    for key, value in node.items():
        if not value or key in _CONTROL:
            continue
        if key == "data":
            (side if path == ("audio",) else opaque)(parts, node, key)
        elif isinstance(value, str) and key not in _WHOLE:
            # Mistral sends the answer as a string or as a text part, and may switch between the two.
            yield (
                (CONTENT if path[:1] == CONTENT and len(path) == 2 and key == "text" else (*path, key)),
                node,
                key,
            )
        elif key in _RUNNING and isinstance(value, dict):
            yield from running_texts(value, parts, (*path, key))
        elif key in _RUNNING and isinstance(value, list) and all(isinstance(item, dict) for item in value):
            for item in value:
                identity = tuple(
                    (k, item[k]) for k in ("type", "index") if isinstance(item.get(k), str | int)
                )
                yield from running_texts(item, parts, (*path, key, identity))
        elif key == "annotations":
            for annotation in objects(node, key):
                walk(parts, annotation, {"type": keep, "url_citation": fields({})})
        elif key == "images":
            opaque(parts, node, key)
        else:
            unknown(parts, node, key)


def citations(message: Json) -> list[Json]:
    found = (annotation.get("url_citation") for annotation in objects(message, "annotations"))
    return [citation for citation in found if isinstance(citation, dict)]


def read_calls(message: Json, parts: Parts) -> None:
    for entry in objects(message, "tool_calls"):
        kinds = [kind for kind in ("function", "custom") if entry.get(kind) is not None]
        if len(kinds) != 1:
            raise invalid_reply("has a tool call of an unknown kind")
        call = _read_call(entry[kinds[0]], parts)
        call.ids.append((entry, "id"))
        walk(parts, entry, {**kept("id type index"), kinds[0]: opaque})
        parts.call = None
    if message.get("function_call"):
        _read_call(message["function_call"], parts)
        parts.call = None


def _read_call(function: object, parts: Parts) -> Call:
    if not (isinstance(function, dict) and isinstance(function.get("name"), str)):
        raise invalid_reply("has a tool call without a name")
    parts.call = call = Call(function["name"])
    parts.calls.append(call)
    key = "input" if "input" in function else "arguments"
    if function.get(key) is None:
        function[key] = ""
    call.arguments = parts.add(function, key)
    call.arguments.is_json = key == "arguments"
    walk(parts, function, {"name": opaque, key: opaque})
    return call


def read_completion(body: Json, parts: Parts) -> None:
    if "choices" not in body and not body.get("error"):
        raise invalid_reply("has no choices")
    parts.begin("assistant")
    walk(parts, body, FRAME)
    for choice in objects(body, "choices"):
        parts.begin("assistant")
        walk(parts, choice, CHOICE | {"text": text, "delta": unknown})
        message = choice.get("message")
        if message is None:
            continue
        if not isinstance(message, dict):
            raise invalid_reply("has a message that is not an object")
        for path, holder, key in running_texts(message, parts):
            added = parts.add(holder, key)
            if path == CONTENT and holder is message:
                added.anchors = citations(message)
        read_calls(message, parts)
