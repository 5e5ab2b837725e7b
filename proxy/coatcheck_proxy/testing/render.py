"""Spells a scripted turn as a provider would: chat, Responses or the older Completions, streamed or not."""

import base64
import hashlib
import json
import secrets
import struct
from collections.abc import Iterator

from coatcheck.testing import Turn
from coatcheck_proxy.codec import Json, encode

# Short enough to cut every token in several places.
_PIECE = 5

TEXTLESS = (
    "embeddings",
    "moderations",
    "responses/input_tokens",
    "responses/compact",
    "messages/count_tokens",
)


def render(route: str, turn: Turn, request: Json) -> tuple[str, list[bytes]]:
    """The content type and the chunks of the reply."""
    if route == "responses":
        if request.get("stream"):
            events: Iterator[Json] = (
                e | {"sequence_number": n} for n, e in enumerate(_response_events(_response(turn, request)))
            )
            return "text/event-stream", [
                b"event: %b\ndata: %b\n\n" % (e["type"].encode(), encode(e)) for e in events
            ]
        return "application/json", [encode(_response(turn, request))]
    frame = {"id": new_id("chatcmpl-"), "created": 1, "model": request.get("model", "scripted")}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    indexes = range(request.get("n") or 1)
    finish = "tool_calls" if turn.calls else "stop"
    chat = route == "chat/completions"
    if not request.get("stream"):
        choices = [
            {"index": i, "finish_reason": finish}
            | ({"message": _message(turn)} if chat else {"text": turn.text})
            for i in indexes
        ]
        kind = "chat.completion" if chat else "text_completion"
        return "application/json", [encode(frame | {"object": kind, "choices": choices, "usage": usage})]
    frame["object"] = "chat.completion.chunk" if chat else "text_completion"
    chunks = []
    for index in indexes:
        steps: list[Json] = (
            [{"delta": d} for d in _deltas(turn)] if chat else [{"text": p} for p in pieces(turn.text)]
        )
        steps.append(
            {"finish_reason": finish, "delta": {}} if chat else {"finish_reason": finish, "text": ""}
        )
        chunks += [frame | {"choices": [{"index": index, "finish_reason": None} | step]} for step in steps]
    if (request.get("stream_options") or {}).get("include_usage"):
        chunks.append(frame | {"choices": [], "usage": usage})
    return "text/event-stream", [*(b"data: %b\n\n" % encode(chunk) for chunk in chunks), b"data: [DONE]\n\n"]


def render_textless(route: str, request: Json) -> Json:
    """The routes that need no script. Embeddings are equal exactly when the texts are, and nothing is flagged."""
    texts = request["input"] if isinstance(request.get("input"), list) else [request.get("input")]
    if route == "responses/input_tokens":
        return {"object": "response.input_tokens", "input_tokens": len(encode(request).split())}
    if route == "messages/count_tokens":
        return {"input_tokens": len(encode(request).split())}
    if route == "responses/compact":
        return _compacted([{"role": "user", "content": t} if isinstance(t, str) else t for t in texts if t])
    if route == "moderations":
        results = [{"flagged": False, "categories": {}, "category_scores": {}} for _ in texts]
        return {"id": new_id("modr-"), "model": "scripted", "results": results}
    vectors = (_vector(text, request.get("encoding_format")) for text in texts)
    data = [{"object": "embedding", "index": n, "embedding": vector} for n, vector in enumerate(vectors)]
    return {
        "object": "list",
        "model": "scripted",
        "data": data,
        "usage": {"prompt_tokens": 1, "total_tokens": 1},
    }


def _compacted(items: list[Json]) -> Json:
    """Keeps the last of the user's messages, and a summary that stands for the rest."""
    kept = [{"type": "message", **item} for item in items if item.get("role") == "user"][-1:]
    summary = {"type": "compaction", "id": new_id("cmp_"), "encrypted_content": secrets.token_urlsafe(48)}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return {
        "id": new_id("resp_"),
        "object": "response.compaction",
        "created_at": 1,
        "output": [*kept, summary],
        "usage": usage,
    }


def _vector(text: object, encoding: object) -> list[float] | str:
    numbers = [byte / 256 for byte in hashlib.sha256(encode(text)).digest()[:8]]
    return base64.b64encode(struct.pack("<8f", *numbers)).decode() if encoding == "base64" else numbers


def new_id(prefix: str) -> str:
    return prefix + secrets.token_hex(8)


def pieces(text: str) -> list[str]:
    return [text[at : at + _PIECE] for at in range(0, len(text), _PIECE)]


def _message(turn: Turn) -> Json:
    message: Json = {"role": "assistant", "content": turn.text or None}
    if turn.reasoning:
        message["reasoning_content"] = turn.reasoning
    if turn.calls:
        message["tool_calls"] = [
            {
                "id": c.id or new_id("call_"),
                "type": "function",
                "function": {"name": c.name, "arguments": json.dumps(c.arguments)},
            }
            for c in turn.calls
        ]
    return message


def _deltas(turn: Turn) -> Iterator[Json]:
    yield {"role": "assistant", "content": ""}
    yield from ({"reasoning_content": piece} for piece in pieces(turn.reasoning))
    yield from ({"content": piece} for piece in pieces(turn.text))
    for index, call in enumerate(_message(turn).get("tool_calls", ())):
        yield {"tool_calls": [call | {"index": index, "function": call["function"] | {"arguments": ""}}]}
        for piece in pieces(call["function"]["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _response(turn: Turn, request: Json) -> Json:
    model = request.get("model", "scripted")
    output: list[Json] = []
    if turn.reasoning:
        output.append(
            {
                "type": "reasoning",
                "id": new_id("rs_"),
                "summary": [{"type": "summary_text", "text": turn.reasoning}],
            }
        )
        if "reasoning.encrypted_content" in (request.get("include") or ()):
            output[0]["encrypted_content"] = secrets.token_urlsafe(48)
    if turn.text:
        part = {"type": "output_text", "text": turn.text, "annotations": [], "logprobs": []}
        output.append(
            {
                "type": "message",
                "id": new_id("msg_"),
                "role": "assistant",
                "status": "completed",
                "content": [part],
            }
        )
    for call in turn.calls:
        item = {
            "type": "function_call",
            "id": new_id("fc_"),
            "call_id": call.id or new_id("call_"),
            "status": "completed",
        }
        output.append(item | {"name": call.name, "arguments": json.dumps(call.arguments)})
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    settings = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    frame = {
        "id": new_id("resp_"),
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "completed",
    }
    return frame | settings | {"output": output, "usage": usage | details}


def _response_events(response: Json) -> Iterator[Json]:
    yield {
        "type": "response.created",
        "response": response | {"status": "in_progress", "output": [], "usage": None},
    }
    for index, item in enumerate(response["output"]):
        at: Json = {"item_id": item["id"], "output_index": index}
        if item["type"] == "function_call":
            yield {
                "type": "response.output_item.added",
                "output_index": index,
                "item": item | {"arguments": "", "status": "in_progress"},
            }
            yield from _text_events("function_call_arguments", at, "arguments", item["arguments"])
        else:
            key, wrapper, stem = ("content", "content_part", "output_text")
            if item["type"] == "reasoning":
                key, wrapper, stem = ("summary", "reasoning_summary_part", "reasoning_summary_text")
            [part] = item[key]
            at[f"{key}_index"] = 0
            yield {"type": "response.output_item.added", "output_index": index, "item": item | {key: []}}
            yield {"type": f"response.{wrapper}.added", **at, "part": part | {"text": ""}}
            yield from _text_events(
                stem, at | ({"logprobs": []} if key == "content" else {}), "text", part["text"]
            )
            yield {"type": f"response.{wrapper}.done", **at, "part": part}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


def _text_events(stem: str, at: Json, key: str, text: str) -> Iterator[Json]:
    yield from ({"type": f"response.{stem}.delta", **at, "delta": piece} for piece in pieces(text))
    yield {"type": f"response.{stem}.done", **at, key: text}
