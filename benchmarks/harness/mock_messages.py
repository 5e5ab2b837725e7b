"""The mock's replies in Anthropic's format."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import orjson


def message(content: list[dict[str, Any]]) -> dict[str, Any]:
    stop = "tool_use" if content and content[-1]["type"] == "tool_use" else "end_turn"
    frame = {"id": "msg_mock", "type": "message", "role": "assistant", "model": "mock", "stop_reason": stop}
    return frame | {"content": content, "usage": {"input_tokens": 9, "output_tokens": 9}}


def _event(kind: str, **fields: object) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (kind.encode(), orjson.dumps({"type": kind, **fields}))


@lru_cache(maxsize=4096)
def _piece(piece: str) -> bytes:
    return _event("content_block_delta", index=0, delta={"type": "text_delta", "text": piece})


def stream(pieces: list[str]) -> Iterator[bytes]:
    yield (
        _event("message_start", message=message([]) | {"stop_reason": None})
        + _event("content_block_start", index=0, content_block={"type": "text", "text": ""})
        + _piece(pieces[0])
    )
    yield from map(_piece, pieces[1:])
    yield (
        _event("content_block_stop", index=0)
        + _event("message_delta", delta={"stop_reason": "end_turn"}, usage={"output_tokens": 9})
        + _event("message_stop")
    )
