"""Where text and tool calls sit in a chat reply. A message and a streamed delta have the same shape."""

from typing import Any

from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import invalid_reply
from coatcheck_proxy.wire.openai.tools import read_arguments
from coatcheck_proxy.wire.parts import Call, Slot
from coatcheck_proxy.wire.rules import (
    as_role,
    fields,
    identifier,
    identifiers,
    no_text,
    objects,
    read_elsewhere,
    same_rule,
    sealed,
    side,
    text,
    unknown,
)
from coatcheck_proxy.wire.sealed import SEALED_KEYS
from coatcheck_proxy.wire.walker import ReplyWalker, Rule

FieldPath = tuple[Any, ...]
"""Keys into a message. A list item is named by the pairs that identify it, since streams repeat them."""

CONTENT: FieldPath = ("content",)

_PLAIN = "id object created model system_fingerprint service_tier obfuscation usage timings"
FRAME_KEYS = frozenset([*_PLAIN.split(), "choices"])
FRAME: dict[str, Rule] = {
    **same_rule(f"{_PLAIN} error prompt_filter_results provider", no_text),
    "choices": read_elsewhere,
    "metadata": as_role("", text),
    "x_groq": fields(same_rule("id usage usage_breakdown error", no_text)),
}
CHOICE: dict[str, Rule] = {
    **same_rule("index finish_reason native_finish_reason content_filter_results", no_text),
    **same_rule("message delta text", read_elsewhere),
    "logprobs": side,
}

_RUNNING = frozenset(
    {"content", "refusal", "reasoning", "reasoning_content", "reasoning_details", "audio", "thinking_blocks"}
    | {"text", "summary", "thinking", "transcript"}
)
_CONTROL = frozenset(
    {"role", "type", "id", "index", "format", "channel", "name", "tool_calls", "function_call", "images"}
)


def running_texts(node: Json, walker: ReplyWalker, path: FieldPath = ()) -> list[tuple[FieldPath, Json, str]]:
    """The strings that a stream sends in pieces. All else goes to the walker."""
    found = []
    for key, value in node.items():
        if not value or key in _CONTROL:
            continue
        if key == "data":
            (side if path == ("audio",) else no_text)(walker, node, key)
        elif key in SEALED_KEYS:
            sealed(walker, node, key)
        elif isinstance(value, str):
            # Mistral sends the answer as a string or as a text part, and may switch between the two.
            is_answer = path[:1] == CONTENT and len(path) == 2 and key == "text"
            found.append((CONTENT if is_answer else (*path, key), node, key))
        elif key in _RUNNING and isinstance(value, dict):
            found += running_texts(value, walker, (*path, key))
        elif key in _RUNNING and isinstance(value, list) and all(isinstance(item, dict) for item in value):
            for item in value:
                identity = tuple(
                    (k, item[k]) for k in ("type", "index") if isinstance(item.get(k), str | int)
                )
                found += running_texts(item, walker, (*path, key, identity))
        elif key == "annotations":
            read_annotations(node, walker)
        else:
            walker.unknown(node, key)
    return found


def read_annotations(message: Json, walker: ReplyWalker) -> None:
    for annotation in objects(message, "annotations"):
        walker.walk(annotation, {"type": identifier, "url_citation": fields({})})


def offsets_in(annotations: list[Any]) -> list[Slot]:
    return [
        (annotation, key)
        for annotation in annotations
        if isinstance(annotation, dict)
        for key in ("start_index", "end_index", "index")
        if type(annotation.get(key)) is int
    ]


def citation_offsets(message: Json) -> list[Slot]:
    return offsets_in([annotation.get("url_citation") for annotation in objects(message, "annotations")])


def read_calls(message: Json, walker: ReplyWalker) -> None:
    for entry in objects(message, "tool_calls"):
        kinds = [kind for kind in ("function", "custom") if entry.get(kind) is not None]
        if len(kinds) != 1:
            raise invalid_reply("has a tool call of an unknown kind")
        _read_call(entry[kinds[0]], walker).ids.append((entry, "id"))
        walker.walk(entry, {**identifiers("id type index"), kinds[0]: read_elsewhere})
    if message.get("function_call"):
        _read_call(message["function_call"], walker)
    walker.call = None


def _read_call(function: object, walker: ReplyWalker) -> Call:
    if not (isinstance(function, dict) and isinstance(function.get("name"), str)):
        raise invalid_reply("has a tool call without a name")
    walker.call = call = Call(function["name"])
    walker.parts.calls.append(call)
    key = "input" if "input" in function else "arguments"
    read_arguments(walker, call, function, key)
    walker.walk(function, {"name": read_elsewhere, key: read_elsewhere})
    return call


def read_completion(body: Json, walker: ReplyWalker) -> None:
    if "choices" not in body and not body.get("error"):
        raise invalid_reply("has no choices")
    walker.walk(body, FRAME)
    for choice in objects(body, "choices"):
        walker.begin("assistant")
        walker.walk(choice, CHOICE | {"text": text, "delta": unknown})
        message = choice.get("message")
        if message is None:
            continue
        if not isinstance(message, dict):
            raise invalid_reply("has a message that is not an object")
        for path, holder, key in running_texts(message, walker):
            added = walker.add(holder, key)
            if path == CONTENT and holder is message:
                added.anchors = citation_offsets(message)
        read_calls(message, walker)
