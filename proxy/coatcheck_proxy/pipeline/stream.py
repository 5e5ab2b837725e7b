"""Orders the events of one reply. A plain reply is a stream of one event, so every reply takes this path.

It does no I/O on the stream: events go in, and bytes to send come out. Its invariants:

1. An event is sent at once only if the reply is live, which it is unless the output action or an inspector
   needs all of it. Its pieces of text have then passed a `Flow`, and its whole texts were restored.
2. A step with a call that the client would run is held, and so is every step after it. That does not depend
   on the format. Held steps are released only by `finish`, after `Reply.settle` has authorized all calls.
3. `finish` releases the held steps in their order, then the closing ones in theirs, then the end marker.
4. A reader may change an event until it returns its step. After that only this class and `Reply` do, and only
   through the step's slots.
5. Text that a flow holds back is sent, in an event of its own, before the step that ends its channel. If the
   reply fails, all that was held is dropped.
6. An offset is moved only when the text up to it is final. An annotation that comes earlier waits for the end
   of its text.
"""

from functools import partial

from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import as_reply_errors, invalid_reply, reply_too_large
from coatcheck_proxy.pipeline.lanes import bulk_of_json
from coatcheck_proxy.pipeline.reply import Reply
from coatcheck_proxy.pipeline.restoration import Flow
from coatcheck_proxy.wire.base import Reader, WholeReply, Wire
from coatcheck_proxy.wire.parts import Channel, Message, ReplyParts, Slot, Step, Text

# Past this many held events, further pieces are joined, so that memory follows the text and not its cuts.
_KEEP_CUTS = 2000


class _Collected:
    """A running text that is judged whole, with the places of its pieces."""

    def __init__(self, step: Step, holder: Json, key: str, message: Message | None) -> None:
        self.text = Text.at(holder, key, message or Message("assistant", by_model=True))
        self.text.call = step.call
        self.text.is_json = bool(step.call and step.call.arguments and step.call.arguments.is_json)
        self._joined: list[str] = []

    def add(self, holder: Json, key: str) -> None:
        holder[key] = "".join(self._joined) + holder[key]
        self._joined = []
        self.text.slots.append((holder, key))

    def join(self, piece: str) -> None:
        """For a piece whose event is dropped."""
        self._joined.append(piece)

    def whole(self, anchors: list[Slot]) -> Text:
        holder, key = self.text.slots[-1]
        holder[key] += "".join(self._joined)
        self.text.text = "".join([holder[key] for holder, key in self.text.slots])
        self.text.anchors = anchors
        return self.text


class Relay:
    def __init__(self, wire: Wire, reader: Reader, reply: Reply) -> None:
        self._wire = wire
        self._reader = reader
        self._reply = reply
        reader.cite(reply.documents)
        self._run = partial(reply.context.services.lanes.run, admitted=True)
        self._limits = reply.context.profile.limits
        self._buffers = reply.context.profile.buffers
        self._holding = self._buffers
        self._message = Message("assistant", by_model=True) if reader.is_one_message else None
        self._flows: dict[Channel, Flow] = {}
        self._collected: dict[Channel, _Collected] = {}
        self._anchors: dict[Channel, list[Slot]] = {}
        self._early: dict[Channel, list[Step]] = {}
        self._unsettled = ReplyParts()
        self._held: list[Json] = []
        self._closing: list[Json] = []
        self._held_bytes = self._characters = 0
        self._out: list[bytes] = []

    def feed(self, data: bytes) -> None:
        """Takes the data of one event."""
        if self._reader.ended:
            return
        steps = self._reader.read(data, self._limits.nesting)
        if self._reader.failure and self._buffers:
            self._wire.drop_model_text(self._reader.failure)
        if not steps:
            self._held_bytes += max(1, len(data) - self._reader.frame_bytes)
        for step in steps:
            if self._take(step):
                self._held_bytes += len(data) // len(steps)
        if self._held_bytes > self._limits.body_bytes:
            raise reply_too_large("limits.body_bytes")

    async def feed_large(self, data: bytes) -> None:
        """The same, off the event loop if it is worth that."""
        await self._run(partial(self.feed, data), bulk_of_json(data))

    def output(self) -> bytes:
        data = b"".join(self._out)
        self._out.clear()
        return data

    async def finish(self) -> None:
        """After the upstream's last event: judges what was held, and releases it."""
        await self._run(self._gather, self._held_bytes + sum(flow.length for flow in self._flows.values()))
        await self._reply.settle(self._unsettled, self._reader.reply)
        await self._reply.save()
        await self._run(self._release, self._held_bytes)

    def close(self) -> None:
        """However the stream ended: accounts for what it has shown."""
        self._close_flows()
        if not self._buffers:
            self._reply.restoration.report()

    def _gather(self) -> None:
        steps = self._reader.finish()
        self._holding = True
        for channel in [*self._flows, *self._early]:
            self._end(channel)
        for step in steps:
            self._take(step, is_last=True)
        collected = [text.whole(self._anchors.get(channel, [])) for channel, text in self._collected.items()]
        self._unsettled.texts[:0] = collected
        self._close_flows()

    def _release(self) -> None:
        self._out += map(self._reader.encode, (*self._held, *self._closing))
        self._out.append(self._reader.end_marker)

    def _close_flows(self) -> None:
        while self._flows:
            self._flows.popitem()[1].close()

    def _take(self, step: Step, *, is_last: bool = False) -> bool:
        """True if its event is held."""
        if step.ends:
            continued = {channel for channel, _, _ in step.pieces}
            for channel in step.ends:
                if channel not in continued:
                    self._end(channel)
        if step.call or step.parts:
            self._holding = self._holding or _has_call(step)
        for channel, holder, key in step.pieces:
            if not self._buffers and step.call is None:
                holder[key] = self._flow(channel).feed(holder[key], last=channel in step.ends)
            elif step.call and step.call.hosted and not self._buffers:
                continue  # the provider has run it already, with tokens
            elif not self._collect(step, channel, holder, key):
                return False
        if step.parts:
            self._take_parts(step.parts, step.closing)
        for channel, (holder, key) in step.anchors:
            if self._buffers:
                self._anchors.setdefault(channel, []).append((holder, key))
            elif not is_last and (channel in self._early or holder[key] > self._flow(channel).length):
                self._early.setdefault(channel, []).append(step)
                return True
        return self._send(step)

    def _flow(self, channel: Channel) -> Flow:
        return self._flows.get(channel) or self._flows.setdefault(channel, self._reply.restoration.flow())

    def _take_parts(self, parts: ReplyParts, closing: bool) -> None:
        if parts.calls:
            self._reply.calls.authorize(parts.calls)
            self._unsettled.calls += parts.calls
        for text in parts.texts:
            if self._holding or closing or text.call:
                self._unsettled.texts.append(text)
            else:
                if text.message.role:
                    self._reply.restoration.note_unknown(text.text)
                self._reply.restoration.restore(text)
        if self._buffers:
            self._unsettled.sides += parts.sides

    def _collect(self, step: Step, channel: Channel, holder: Json, key: str) -> bool:
        """False if the piece was joined to another, and its event is dropped."""
        self._characters += len(holder[key])
        if self._characters > self._limits.characters:
            raise reply_too_large("limits.characters")
        if channel not in self._collected:
            self._collected[channel] = _Collected(step, holder, key, self._message)
        elif step.plain and len(self._held) > _KEEP_CUTS:
            self._collected[channel].join(holder[key])
            return False
        else:
            self._collected[channel].add(holder, key)
        return True

    def _end(self, channel: Channel) -> None:
        if channel in self._flows and (rest := self._flows[channel].feed("", last=True)):
            self._send(Step(self._reader.piece(channel, rest)))
        for step in self._early.pop(channel, ()):
            self._send(step)

    def _send(self, step: Step) -> bool:
        """True if the event is held."""
        for channel, anchor in step.anchors:
            if channel in self._flows:
                self._flows[channel].move(anchor)
        if step.closing or self._holding:
            (self._closing if step.closing else self._held).append(step.event)
            return True
        self._out.append(self._reader.encode(step.event))
        return False


def _has_call(step: Step) -> bool:
    """Whether any of it belongs to a call that the client would run."""
    calls = [step.call]
    if step.parts:
        calls += [*step.parts.calls, *(text.call for text in step.parts.texts)]
    return any(call and not call.hosted for call in calls)


async def relay_whole(
    wire: Wire, reply: Reply, data: bytes, *, only_errors: bool = False
) -> tuple[bytes, Json | None]:
    """A plain reply as the client may see it, and the provider's error if it is one.

    `only_errors` is for a client that asked for a stream: its SDK would take a plain reply for an empty one.
    """
    reader = WholeReply(wire)
    relay = Relay(wire, reader, reply)
    with as_reply_errors():
        await relay.feed_large(data)
    if only_errors:
        if not reader.failure:
            raise invalid_reply("is not the stream that was asked for")
        return reader.encode(reader.failure), reader.failure
    await relay.finish()
    return relay.output(), reader.failure
