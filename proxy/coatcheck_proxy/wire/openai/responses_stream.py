"""Streamed Responses, whose events repeat each text and call several times."""

import re
from typing import Any, NamedTuple, cast

from coatcheck_proxy.codec import Json, encode
from coatcheck_proxy.errors import broken_off, invalid_reply
from coatcheck_proxy.wire.openai.chat_reply import offsets_in
from coatcheck_proxy.wire.openai.common import OpenAIStream
from coatcheck_proxy.wire.openai.responses_reply import ANNOTATION, RESPONSE, call_of, read_item, read_part
from coatcheck_proxy.wire.parts import Call, Channel, Step
from coatcheck_proxy.wire.rules import (
    fields,
    identifiers,
    no_text,
    objects,
    read_elsewhere,
    same_rule,
    side,
    text,
)
from coatcheck_proxy.wire.walker import ReplyWalker, Rule


def _object(walker: ReplyWalker, holder: Any, key: Any) -> None:
    """Read apart, if it is the object that it should be."""
    if not isinstance(holder[key], dict):
        text(walker, holder, key)


_INDEXES = ("content_index", "summary_index", "command_index")
_PLACE = ("item_id", "output_index", *_INDEXES)
_EVENT: dict[str, Rule] = {
    **identifiers(
        " ".join(_PLACE) + " type sequence_number obfuscation annotation_index response_id status name"
    ),
    **same_rule("item response", _object),
    "partial_image_b64": no_text,
    **same_rule("text refusal arguments input code command", text),
    "part": read_part,
    "annotation": ANNOTATION,
    "logprobs": side,
}
_DELTA: dict[str, Rule] = _EVENT | {"delta": read_elsewhere}
_PLAIN_DELTA = frozenset({*_PLACE, "type", "sequence_number", "obfuscation", "delta", "logprobs"})
_TERMINAL = ("response.completed", "response.incomplete", "response.failed")
_TYPE = re.compile(r"[\w.:-]+")


class _Item:
    """One item of the output, which many events speak of."""

    def __init__(self) -> None:
        self.call: Call | None = None
        self.running: dict[_Channel, None] = {}


class _Channel(NamedTuple):
    stem: str
    item: _Item
    indexes: tuple[object, ...]
    field: str = ""
    """For deltas that are objects, such as a shell's `stdout` and `stderr`."""


class ResponsesStream(OpenAIStream):
    def __init__(self) -> None:
        super().__init__()
        self._items: dict[tuple[object, object], _Item] = {}
        self._latest: dict[Channel, Json] = {}
        self._sequence = 0

    def read_event(self, event: Json) -> list[Step]:
        kind = event.get("type")
        if not (isinstance(kind, str) and _TYPE.fullmatch(kind)):
            raise invalid_reply("has an event without a type")
        step = Step(event)
        stem, _, phase = kind.rpartition(".")
        body = event.get("item")
        names = _names(body) if isinstance(body, dict) else (event.get("item_id"),)
        try:
            item = self._item(event.get("output_index"), names, new=kind == "response.output_item.added")
            channel = _Channel(stem, item, tuple(map(event.get, _INDEXES)))
            hash(channel)
        except TypeError:
            raise invalid_reply("has an event whose index or id has the wrong shape") from None
        step.call = item.call
        if item.call is None and phase in ("delta", "done") and "_call" in stem and "output" not in stem:
            raise invalid_reply("has arguments for a tool call that it never announced")
        if phase == "delta" and isinstance(event.get("delta"), str | dict) and stem != "response.audio":
            self._read_delta(step, channel)
        else:
            self._read_whole(step, channel)
            if kind in _TERMINAL and isinstance(event.get("response"), dict):
                self.reply = event["response"]
                self.ended = step.closing = True
                step.ends = tuple(self._latest)
            elif phase == "done":
                step.ends = _close(channel)
        return [step]

    def _item(self, index: object, names: tuple[object, ...], *, new: bool = False) -> _Item:
        """Servers leave out, repeat or change indexes and ids, so both are tried, and then each alone."""
        keys = [(at, name) for at in (index, None) for name in names if name is not None]
        if index is not None or not keys:
            keys.append((index, None))
        for key in () if new else keys:
            if key in self._items:
                return self._items[key]
        item = _Item()
        self._items |= dict.fromkeys(keys, item)
        return item

    def _read_delta(self, step: Step, channel: _Channel) -> None:
        event, delta = step.event, step.event["delta"]
        rules = _DELTA
        if isinstance(delta, str):
            step.pieces.append((channel, event, "delta"))
            step.plain = event.keys() <= _PLAIN_DELTA and not event.get("logprobs")
        else:
            running = [key for key, value in delta.items() if isinstance(value, str) and key != "type"]
            step.pieces += ((channel._replace(field=key), delta, key) for key in running)
            rules = _EVENT | {"delta": fields(dict.fromkeys(running, read_elsewhere))}
        for piece in step.pieces:
            self._latest[piece[0]] = event
            channel.item.running[cast(_Channel, piece[0])] = None
        if not step.plain:
            walker = ReplyWalker(call=step.call)
            walker.walk(event, rules)
            step.parts = walker.parts

    def _read_whole(self, step: Step, channel: _Channel) -> None:
        event = step.event
        walker = ReplyWalker(call=step.call)
        step.parts = walker.parts
        walker.walk(event, _EVENT | {"delta": side} if channel.stem == "response.audio" else _EVENT)
        if channel.stem.endswith("_arguments"):
            for whole in walker.parts.texts:
                whole.is_json = True
        if isinstance(event.get("annotation"), dict):
            annotated = channel._replace(stem="response.output_text")
            step.anchors = [(annotated, offset) for offset in offsets_in([event["annotation"]])]
        if isinstance(event.get("item"), dict):
            self._read_item(channel.item, event["item"], walker)
        if isinstance(response := event.get("response"), dict):
            walker.call = None
            walker.walk(response, RESPONSE)
            for index, body in enumerate(objects(response, "output")):
                self._read_item(self._item(index, _names(body)), body, walker)

    def _read_item(self, item: _Item, body: Json, walker: ReplyWalker) -> None:
        call, known = call_of(body), item.call
        if call is not None and known is not None and (known.name, known.hosted) == (call.name, call.hosted):
            call = known
        elif call is not None:
            item.call = call
            walker.parts.calls.append(call)
        read_item(body, walker, call)

    def finish(self) -> list[Step]:
        if self.reply is None:
            raise broken_off()
        return []

    def piece(self, channel: Channel, text: str) -> Json:
        latest, field = self._latest[channel], cast(_Channel, channel).field
        event = {key: latest[key] for key in ("type", *_PLACE, "sequence_number") if key in latest}
        event["delta"] = {field: text} if field else text
        return event | ({"logprobs": []} if "logprobs" in latest else {})

    def encode(self, event: Json) -> bytes:
        # Events are added and joined, and clients resume by this number.
        if "sequence_number" in event:
            event["sequence_number"] = self._sequence
        self._sequence += 1
        return b"event: %b\ndata: %b\n\n" % (event["type"].encode(), encode(event))

    def error(self, body: Json) -> bytes:
        """Both shapes at once: the API's own flat one does not make the Python SDK raise."""
        error = body["error"] if isinstance(body["error"], dict) else {"message": body["error"]}
        flat = {key: error.get(key) for key in ("code", "message", "param")}
        return self.encode({"type": "error", "sequence_number": 0, **flat, "error": error})


def _names(item: Json) -> tuple[object, ...]:
    return tuple(item[key] for key in ("id", "call_id") if isinstance(item.get(key), str))


def _close(done: _Channel) -> tuple[Channel, ...]:
    """The texts that a `done` event ends. Servers that skip a text's own still close its part or item."""
    running = done.item.running
    ended = tuple(
        channel
        for channel in running
        if done.stem == "response.output_item"
        or (channel.indexes == done.indexes and (channel.stem == done.stem or done.stem.endswith("_part")))
    )
    for channel in ended:
        del running[channel]
    return ended
