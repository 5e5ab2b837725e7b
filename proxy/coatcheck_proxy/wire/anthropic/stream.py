"""Streamed Messages: blocks that start, grow by deltas and stop. No event repeats a text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, cast

from coatcheck_proxy.codec import Json, decode_object, dumps, encode
from coatcheck_proxy.errors import broken_off, invalid_reply
from coatcheck_proxy.wire.anthropic.blocks import CITATION
from coatcheck_proxy.wire.anthropic.citations import Citations
from coatcheck_proxy.wire.anthropic.reply import (
    FIELDS,
    MESSAGE,
    error_of,
    read_block,
    read_message,
    rules_of,
)
from coatcheck_proxy.wire.base import Reader, read_event
from coatcheck_proxy.wire.parts import Call, Channel, Step, Text
from coatcheck_proxy.wire.rules import fields, no_text, number, read_elsewhere, same_rule
from coatcheck_proxy.wire.walker import ReplyWalker, Rule

_TYPE = re.compile(r"[\w.:-]+")
# A block of one of these types has its text under that name, and so have its deltas.
_RUNNING = ("text", "thinking", "connector_text")
_EVENT: dict[str, Rule] = {
    **same_rule("type index usage context_management input_transformations", no_text),
    "delta": fields(MESSAGE),
}
_DELTA_KEYS = frozenset({"type", "index", "delta"})
_DELTA: dict[str, Rule] = {"citation": fields(CITATION), "estimated_tokens": number}


@dataclass(eq=False, repr=False, slots=True)
class _Block:
    """An open block. It is also the channel of its text."""

    index: int
    start: Json
    call: Call | None = None
    input: list[str] = field(default_factory=list)


class MessagesStream(Reader):
    is_one_message = True
    frame_bytes = 90

    def __init__(self) -> None:
        super().__init__()
        self._open: dict[int, _Block] = {}
        self._citations = Citations(())

    def cite(self, documents: Sequence[Text | None]) -> None:
        self._citations = Citations(documents)

    def read(self, data: bytes, nesting: int) -> list[Step]:
        # Some gateways end the stream as chat's ends.
        if data.startswith(b"[DONE]"):
            return []
        event = read_event(data, nesting)
        kind = event.get("type")
        if kind == "content_block_delta":
            return self._read_delta(event)
        if failure := error_of(event):
            self.ended, self.failure = True, failure
            return []
        if not (isinstance(kind, str) and _TYPE.fullmatch(kind)):
            raise invalid_reply("has an event without a type")
        if kind == "ping":
            return []  # the proxy sends its own, also while it holds a reply
        walker = ReplyWalker()
        steps, rules = [Step(event, parts=walker.parts)], _EVENT
        if kind == "message_start":
            self.reply = _part(event, "message")
            self._citations.point_back(self.reply)
            read_message(self.reply, walker)
            rules = _EVENT | {"message": read_elsewhere}
        elif kind == "content_block_start":
            self._start(steps[0], walker)
            rules = _EVENT | {"content_block": read_elsewhere}
        elif kind == "content_block_stop":
            block = self._open.pop(self._block(event).index)
            steps[0].ends = (block,)
            steps[:0] = _input_of(block, nesting)
        elif kind in ("message_delta", "message_stop"):
            steps[0].closing = True
            steps[:0] = [step for block in self._open.values() for step in _input_of(block, nesting)]
            self.ended = kind == "message_stop"
        walker.walk(event, rules)
        return steps

    def _start(self, step: Step, walker: ReplyWalker) -> None:
        start, index = _part(step.event, "content_block"), step.event.get("index")
        if not isinstance(index, int) or index in self._open:
            raise invalid_reply("has a block whose index is missing or taken")
        block = self._open[index] = _Block(index, start)
        self._citations.point_back(start)
        kind = start.get("type")
        if kind in _RUNNING and isinstance(start.get(kind), str):
            step.pieces.append((block, start, kind))
            walker.walk(start, FIELDS | {kind: read_elsewhere})
        else:
            block.call = read_block(start, walker)

    def _block(self, event: Json) -> _Block:
        index = event.get("index")
        if not isinstance(index, int) or index not in self._open:
            raise invalid_reply("has an event for a block that is not open")
        return self._open[index]

    def _read_delta(self, event: Json) -> list[Step]:
        block, delta = self._block(event), _part(event, "delta")
        if isinstance(piece := delta.get("partial_json"), str):
            if block.call is None:
                raise invalid_reply("has arguments for a tool call that it never announced")
            block.input.append(piece)
            return []
        step, kind = Step(event), block.start["type"]
        rules: dict[str, Rule] = {}
        if kind in _RUNNING and isinstance(delta.get(kind), str):
            step.pieces.append((block, delta, kind))
            step.plain = delta.keys() == {"type", kind} and event.keys() == _DELTA_KEYS
            if step.plain:
                return [step]
            rules = {kind: read_elsewhere}
        elif "signature" in delta:
            step.ends = (block,)
        self._citations.point_back(delta)
        walker = ReplyWalker(call=block.call)
        walker.walk(event, _EVENT | {"delta": fields(rules_of(block.start) | _DELTA | rules)})
        step.parts = walker.parts
        return [step]

    def finish(self) -> list[Step]:
        if not self.ended:
            raise broken_off()
        return []

    def piece(self, channel: Channel, text: str) -> Json:
        block = cast(_Block, channel)
        kind = block.start["type"]
        return _delta(block, {"type": f"{kind}_delta", kind: text})

    def encode(self, event: Json) -> bytes:
        return b"event: %b\ndata: %b\n\n" % (event["type"].encode(), encode(event))


def _input_of(block: _Block, nesting: int) -> list[Step]:
    """A call's input in one event, spelled as it will be when a client has parsed it and sends it back."""
    whole, call = "".join(block.input), block.call
    block.input.clear()
    if not (whole and call):
        return []
    with suppress(ValueError):  # it was cut off, and the client will see that
        whole = dumps(decode_object(whole.encode(errors="surrogatepass"), nesting))
    delta = {"type": "input_json_delta", "partial_json": whole}
    walker = ReplyWalker(call=call)
    arguments = walker.add(delta, "partial_json")
    arguments.is_json = True
    if call.ids:
        call.arguments = arguments
    return [Step(_delta(block, delta), parts=walker.parts)]


def _delta(block: _Block, delta: Json) -> Json:
    return {"type": "content_block_delta", "index": block.index, "delta": delta}


def _part(event: Json, key: str) -> dict[str, Any]:
    part = event.get(key)
    if not isinstance(part, dict):
        raise invalid_reply(f"has an event without its `{key}`")
    return part
