"""Rewrites one streamed reply. It does no I/O on the stream: events go in, and bytes to send come out."""

import io
import re

from coatcheck.tokens.restorer import Restorer
from coatcheck_proxy.codec import Json, decode_object
from coatcheck_proxy.errors import invalid_reply, reply_too_large
from coatcheck_proxy.pipeline.reply import Outbound, move_anchors
from coatcheck_proxy.wire.base import StreamReader
from coatcheck_proxy.wire.parts import Channel, Parts, Step, Text

# Past this many held events, further pieces are joined, so that memory follows the text and not its cuts.
_KEEP_CUTS = 2000
_ANY_TOKEN_START = re.compile(r"[A-Z][A-Z0-9_]{0,128}[a-z0-9]{0,8}\Z")


class _Flow:
    """One channel of text that streams live."""

    def __init__(self, outbound: Outbound) -> None:
        self._outbound = outbound
        self.restorer = Restorer(outbound.restorable)
        self._unnoted = ""
        self._shown = io.StringIO(newline="")
        self._most = outbound.runtime.settings.limits.characters
        self.length = 0
        """Of the text that the restorer has had."""

    def feed(self, piece: str, *, last: bool = False) -> str:
        shown = self._restore(piece, last)
        if self.length <= self._most:
            self._shown.write(shown)
        return shown

    def _restore(self, piece: str, last: bool) -> str:
        text = self._unnoted + piece
        strict = self._outbound.typed is not None
        if not (strict or last or len(text) > 2000):
            self._unnoted = text
            self.length += len(piece)
            return self.restorer.feed(piece)
        start = None if last else _ANY_TOKEN_START.search(text, max(0, len(text) - 140))
        cut = start.start() if start else len(text)
        self._outbound.note(text[:cut])
        self._unnoted = text[cut:]
        # Where an unknown token means lost history, nothing is shown before it was looked at.
        piece = text[:cut] if strict else piece
        self.length += len(piece)
        return self.restorer.feed(piece, last=last)

    def close(self) -> None:
        # Where text waits to be looked at, none of this was shown.
        if self._outbound.typed is None:
            self._outbound.note(self._unnoted)
        self._unnoted = ""
        self._outbound.showed(self._shown.getvalue())


class Relay:
    def __init__(self, reader: StreamReader, outbound: Outbound) -> None:
        self._reader = reader
        self._outbound = outbound
        self._limits = outbound.runtime.settings.limits
        self._live = not outbound.runtime.buffers
        self._flows: dict[Channel, _Flow] = {}
        self._collected: dict[Channel, Text] = {}
        self._joined: dict[Channel, list[str]] = {}
        self._anchors: dict[Channel, list[Json]] = {}
        self._early: dict[Channel, list[Step]] = {}
        """Annotations that came ahead of their text. Their offsets are known only at its end."""
        self._finishing = False
        self._parts = Parts()
        self._held: list[Json] = []
        self._late: list[Json] = []
        self._held_bytes = self._characters = 0
        self._out: list[bytes] = []
        self._marked = False
        self.failed = False
        self.ended = False

    def feed(self, data: bytes) -> None:
        """Takes the data of one event."""
        if self.ended:
            return
        if data.startswith(b"[DONE]"):
            self.ended = self._marked = True
            return
        try:
            event = decode_object(data, self._limits.nesting)
        except ValueError:
            raise invalid_reply("has an event that is not a JSON object") from None
        if event.get("error") or event.get("type") == "error":
            self.ended = self.failed = True
            self._out.append(
                self._reader.error({"error": self._outbound.upstream_error(event.get("error") or event)})
            )
            return
        steps = self._reader.read(event)
        kept = not steps  # the reader has set it aside
        for step in steps:
            kept |= self._take(step)
        self.ended = self._reader.reply is not None
        if kept:
            self._held_bytes += len(data) if steps else max(1, len(data) - 300)
            if self._held_bytes > self._limits.body_bytes:
                raise reply_too_large("limits.body_bytes")

    def output(self) -> bytes:
        data = b"".join(self._out)
        self._out.clear()
        return data

    async def finish(self) -> None:
        """After the upstream's last event: judges what was held, and releases it."""
        if self.failed:
            return
        steps = self._reader.finish(marked=self._marked)
        late, self._late = self._late, []
        self._finishing = True
        self._end((*self._flows, *self._early), late=True)
        for step in steps:
            self._take(step)
        self._late += late
        for channel, text in self._collected.items():
            holder, key = text.slots[-1]
            holder[key] += "".join(self._joined.get(channel, ()))
            text.text = "".join([holder[key] for holder, key in text.slots])
            text.anchors = self._anchors.get(channel)
        self._parts.texts[:0] = self._collected.values()
        self._parts.calls = self._reader.calls
        self._close_flows()
        await self._outbound.settle(self._parts, self._reader.reply)
        self._out += map(self._reader.encode, (*self._held, *self._late))
        self._out.append(self._reader.end_marker)

    def close(self) -> None:
        """However the stream ended: counts the originals that it has shown."""
        self._close_flows()
        if self._live:
            self._outbound.report()

    def _close_flows(self) -> None:
        while self._flows:
            self._flows.popitem()[1].close()

    def _take(self, step: Step) -> bool:
        """True if its event is held."""
        if step.ends:
            self._end(step.ends, late=step.late)
        for channel, holder, key in step.pieces:
            if self._live and step.call is None:
                flow = self._flows.get(channel) or self._flows.setdefault(channel, _Flow(self._outbound))
                holder[key] = flow.feed(holder[key])
            elif not (self._live and step.call and step.call.hosted) and not self._collect(
                step, channel, holder, key
            ):
                return False
        if step.parts is not None:
            self._take_parts(step.parts)
        for channel, anchor in step.anchors or ():
            if not self._live:
                self._anchors.setdefault(channel, []).append(anchor)
            elif not self._finishing and (channel in self._early or self._is_ahead(channel, anchor)):
                self._early.setdefault(channel, []).append(step)
                return True
        return self._send_anchored(step, late=step.late)

    def _is_ahead(self, channel: Channel, anchor: Json) -> bool:
        length = self._flows[channel].length if channel in self._flows else 0
        return any(
            type(offset := anchor.get(key)) is int and offset > length for key in ("end_index", "index")
        )

    def _send_anchored(self, step: Step, *, late: bool) -> bool:
        for channel, anchor in step.anchors or ():
            if channel in self._flows:
                move_anchors([anchor], self._flows[channel].restorer.edits)
        return self._send(step.event, late=late)

    def _take_parts(self, parts: Parts) -> None:
        if parts.calls:
            self._outbound.authorize(parts.calls)
        self._parts.message += 1
        base = self._parts.message
        self._parts.message += parts.message
        for text in parts.texts:
            text.message += base
            if self._live and text.call is None:
                self._outbound.restore(text)
            else:
                self._parts.texts.append(text)
        if not self._live:
            self._parts.sides += parts.sides

    def _collect(self, step: Step, channel: Channel, holder: Json, key: str) -> bool:
        """False if the piece was joined to the one before, and its event is dropped."""
        self._characters += len(holder[key])
        if self._characters > self._limits.characters:
            raise reply_too_large("limits.characters")
        text = self._collected.get(channel)
        if text is None:
            self._parts.message += 1
            text = self._collected[channel] = Text(holder, key, "assistant", self._parts.message)
            text.call = step.call
            text.is_json = bool(step.call and step.call.arguments and step.call.arguments.is_json)
        elif step.plain and len(self._held) + len(self._late) > _KEEP_CUTS:
            self._joined.setdefault(channel, []).append(holder[key])
            return False
        else:
            holder[key] = "".join(self._joined.pop(channel, ())) + holder[key]
            text.slots.append((holder, key))
        return True

    def _end(self, channels: tuple[Channel, ...], *, late: bool) -> None:
        for channel in channels:
            if channel in self._flows and (rest := self._flows[channel].feed("", last=True)):
                self._send(self._reader.piece(channel, rest), late=late)
            for step in self._early.pop(channel, ()):
                self._send_anchored(step, late=late)

    def _send(self, event: Json, *, late: bool) -> bool:
        if self._live and not late:
            self._out.append(self._reader.encode(event))
            return False
        (self._late if late else self._held).append(event)
        return True
