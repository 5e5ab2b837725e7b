"""Spells a scripted turn as Anthropic's Messages API would, and signs and checks its thinking."""

import base64
import hashlib
import json
from collections.abc import Iterator

from coatcheck.testing import Turn
from coatcheck_proxy.codec import Json, encode
from coatcheck_proxy.testing.render import new_id, pieces
from coatcheck_proxy.wire.anthropic.dialect import ANTHROPIC

_SIGNED = "Scripted"
_CHANGED = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."


def render(turn: Turn, request: Json) -> tuple[str, list[bytes]]:
    """The content type and the chunks of the reply."""
    message = _message(turn, request)
    if not request.get("stream"):
        return "application/json", [encode(message)]
    return "text/event-stream", [
        b"event: %b\ndata: %b\n\n" % (event["type"].encode(), encode(event)) for event in events(message)
    ]


def models(path: str) -> Json:
    listed = ANTHROPIC.model_list([{"id": "scripted"}])
    return listed if path.endswith("/models") else listed["data"][0]


def _message(turn: Turn, request: Json) -> Json:
    content: list[Json] = []
    if turn.reasoning:
        signature = _signature(request, len(request["messages"]), turn.reasoning)
        content.append({"type": "thinking", "thinking": turn.reasoning, "signature": signature})
    if turn.text:
        content.append({"type": "text", "text": turn.text})
    content += (
        {"type": "tool_use", "id": call.id or new_id("toolu_"), "name": call.name, "input": call.arguments}
        for call in turn.calls
    )
    return {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": request.get("model", "scripted"),
        "content": content,
        "stop_reason": "tool_use" if turn.calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def events(message: Json) -> Iterator[Json]:
    """The stream that adds up to a message."""
    stop = {key: message.get(key) for key in ("stop_reason", "stop_sequence")}
    yield {"type": "message_start", "message": message | dict.fromkeys(stop) | {"content": []}}
    for index, block in enumerate(message["content"]):
        start, deltas = _split(block)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 1}}
    yield {"type": "message_stop"}


def _split(block: Json) -> tuple[Json, list[Json]]:
    """A block as it starts, and its deltas."""
    kind = block["type"]
    if "input" in block:
        parts = pieces(json.dumps(block["input"]))
        return block | {"input": {}}, [{"type": "input_json_delta", "partial_json": part} for part in parts]
    if kind not in ("text", "thinking"):
        return block, []
    deltas = [{"type": f"{kind}_delta", kind: piece} for piece in pieces(block[kind])]
    if kind == "thinking":
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
        return block | {"thinking": "", "signature": ""}, deltas
    citations = [{"type": "citations_delta", "citation": cited} for cited in block.get("citations") or ()]
    return {"type": "text", "text": ""}, citations + deltas


def refusal(request: Json) -> Json | None:
    """The error for the first block that this model signed, and that is no longer what and where it was."""
    for at, message in enumerate(request["messages"]):
        for index, block in enumerate(_blocks(message.get("content"))):
            signature = str(block.get("signature"))
            if signature.startswith(_SIGNED) and signature != _signature(request, at, block["thinking"]):
                error = {
                    "type": "invalid_request_error",
                    "message": f"messages.{at}.content.{index}: {_CHANGED}",
                }
                return {"type": "error", "error": error}
    return None


def _signature(request: Json, messages: int, thinking: str) -> str:
    """Covers the tools, the system prompt and the earlier messages, but not their thinking or cache markers."""
    earlier = [
        [message["role"], [block for block in _blocks(message.get("content")) if "signature" not in block]]
        for message in request["messages"][:messages]
    ]
    covered = [_blocks(request.get("tools")), _blocks(request.get("system")), earlier, thinking]
    digest = hashlib.sha256(json.dumps(covered, sort_keys=True).encode()).digest()
    return _SIGNED + base64.b64encode(digest).decode()


def _blocks(content: str | list[Json] | None) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [
        {key: value for key, value in block.items() if key != "cache_control" and value is not None}
        for block in content or ()
    ]
