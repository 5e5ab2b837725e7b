"""Streamed chat replies. Text flows; tool calls and annotations are put together, and sent before the finish."""

from typing import Any, cast

from coatcheck_proxy.codec import Json
from coatcheck_proxy.errors import broken_off, invalid_reply
from coatcheck_proxy.wire.openai.chat_calls import StreamedCalls
from coatcheck_proxy.wire.openai.chat_reply import (
    CHOICE,
    CONTENT,
    FRAME,
    FRAME_KEYS,
    FieldPath,
    citation_offsets,
    read_annotations,
    read_calls,
    running_texts,
)
from coatcheck_proxy.wire.openai.common import OpenAIStream
from coatcheck_proxy.wire.parts import Channel, Step
from coatcheck_proxy.wire.rules import objects
from coatcheck_proxy.wire.sealed import SEALED_KEYS
from coatcheck_proxy.wire.walker import ReplyWalker

_PLAIN_CHOICE = frozenset({"index", "delta", "text", "finish_reason", "logprobs"})
_REPEATED = ("id", "object", "created", "model", "system_fingerprint", "service_tier")
_SET_ASIDE = ("tool_calls", "function_call", "annotations")
_REASONING = frozenset({"reasoning", "reasoning_content", "reasoning_details", "thinking_blocks", "thinking"})
_COMPLETION: FieldPath = ()


class _Choice:
    def __init__(self) -> None:
        self.finished = False
        self.has_role = False
        self.calls = StreamedCalls()
        self.annotations: list[Json] = []
        self.reasoning: dict[Channel, None] = {}
        """The texts of reasoning that have not ended."""


class ChatStream(OpenAIStream):
    end_marker = b"data: [DONE]\n\n"

    def __init__(self) -> None:
        super().__init__()
        self._choices: dict[int, _Choice] = {}
        self._frame: Json = {}
        self._finishing = False
        self._walker: ReplyWalker | None = None
        """Made for an event only if that holds more than running text."""
        self._emptied = False

    def read_event(self, event: Json) -> list[Step]:
        choices = objects(event, "choices")
        step = Step(event, self._finishing and not choices)
        self._walker, self._emptied = None, False
        if not event.keys() <= FRAME_KEYS:
            if not choices and isinstance(event.get("message"), str):
                raise broken_off()  # an error without its wrapper, which `[DONE]` may still follow
            self._walk().walk(event, FRAME)
        if not self._frame and choices and event.get("object") != "":
            self._frame = {key: event[key] for key in _REPEATED if key in event}
        finishes = [finish for choice in choices if (finish := self._read_choice(choice, step))]
        if self._walker and (self._walker.parts.texts or self._walker.parts.sides):
            step.parts = self._walker.parts
        if finishes:
            return self._split_finish(step, finishes)
        if event.get("usage"):
            step.plain = False
            if self._finishing and not any(holder[key] for _, holder, key in step.pieces):
                # Gateways put an empty choice beside it. The SDK takes the usage from the last chunk.
                step.pieces, step.closing = [], True
        elif step.parts or len(choices) > 1:
            step.plain = False
        if self._emptied and not (step.parts or event.get("usage") or any(c.get("delta") for c in choices)):
            return []
        return [step]

    def _walk(self) -> ReplyWalker:
        self._walker = self._walker or ReplyWalker()
        return self._walker

    def _read_choice(self, choice: Json, step: Step) -> Json | None:
        """Takes the choice's finish out of it, if it has one."""
        index = choice.setdefault("index", 0)
        if type(index) is not int:
            raise invalid_reply("has a choice whose index is not a number")
        state = self._choices.get(index) or self._choices.setdefault(index, _Choice())
        if choice.get("logprobs") or not choice.keys() <= _PLAIN_CHOICE:
            self._walk().walk(choice, CHOICE)
            if choice.get("message"):
                # Some servers repeat the whole message so far, which the deltas already carry.
                del choice["message"]
        if choice.get("text"):
            if type(choice["text"]) is not str:
                raise invalid_reply("has a choice whose text is not a string")
            step.pieces.append(((index, _COMPLETION), choice, "text"))
        delta = choice.get("delta")
        if (
            type(delta) is dict
            and len(delta) == 1
            and type(delta.get("content")) is str
            and not state.reasoning
        ):
            step.pieces.append(((index, CONTENT), delta, "content"))
            step.plain = True
        elif delta:
            self._read_delta(delta, index, state, step)
        if not (reason := choice.get("finish_reason")):
            return None
        if reason == "error":
            raise broken_off()
        state.finished = self._finishing = True
        choice["finish_reason"] = None
        return {
            "index": index,
            **({"text": ""} if "text" in choice else {"delta": {}}),
            "finish_reason": reason,
        }

    def _read_delta(self, delta: object, index: int, state: _Choice, step: Step) -> None:
        if not isinstance(delta, dict):
            raise invalid_reply("has a delta that is not an object")
        if delta.get("role"):
            if state.has_role:
                del delta["role"]  # the SDK would join them: "assistantassistant"
            state.has_role = True
        if any(map(delta.get, _SET_ASIDE)):
            state.calls.add(delta)
            state.annotations += objects(delta, "annotations")
            for key in _SET_ASIDE:
                delta.pop(key, None)
            self._emptied = True
        texts = running_texts(delta, self._walk())
        step.pieces += (((index, path), holder, key) for path, holder, key in texts)
        step.plain = len(step.pieces) == 1 == sum(map(bool, delta.values())) and step.pieces[0][1] is delta
        thoughts = [(index, path) for path, _, _ in texts if not _REASONING.isdisjoint(path)]
        state.reasoning |= dict.fromkeys(thoughts)
        # What was held back of the reasoning must not arrive after its signature, or after the answer.
        if state.reasoning and (len(thoughts) < len(texts) or _is_signed(delta)):
            step.ends = [*step.ends, *state.reasoning]
            state.reasoning = {}

    def _split_finish(self, step: Step, finishes: list[Json]) -> list[Step]:
        """The finish goes last, so it leaves a chunk that also holds text."""
        event, step.plain = step.event, False
        if step.pieces or step.parts or any(choice.get("delta") for choice in event["choices"]):
            last = {**self._frame, "choices": finishes}
            if event.get("usage"):
                last["usage"] = event.pop("usage")
            return [step, Step(last, closing=True)]
        by_index = {finish["index"]: finish for finish in finishes}
        for choice in event["choices"]:
            choice.update(by_index.get(choice["index"], {}))
        step.closing = True
        return [step]

    def finish(self) -> list[Step]:
        if not (
            self.said_done or (self._choices and all(state.finished for state in self._choices.values()))
        ):
            raise broken_off()
        steps = []
        for index, state in sorted(self._choices.items()):
            annotations: list[Json] = [{"annotations": state.annotations}] if state.annotations else []
            for delta in annotations + state.calls.deltas():
                walker = ReplyWalker()
                read_annotations(delta, walker)
                read_calls(delta, walker)
                anchors = [((index, CONTENT), offset) for offset in citation_offsets(delta)]
                steps.append(Step(self._chunk(index, {"delta": delta}), parts=walker.parts, anchors=anchors))
        return steps

    def piece(self, channel: Channel, text: str) -> Json:
        index, path = cast(tuple[int, FieldPath], channel)
        if path == _COMPLETION:
            return self._chunk(index, {"text": text})
        node: Any = text
        for key in reversed(path):
            node = {key: node} if isinstance(key, str) else [dict(key) | node]
        return self._chunk(index, {"delta": node})

    def _chunk(self, index: int, fields: Json) -> Json:
        return {**self._frame, "choices": [{"index": index, **fields, "finish_reason": None}]}


def _is_signed(node: object) -> bool:
    if isinstance(node, dict):
        return any(value and (key in SEALED_KEYS or _is_signed(value)) for key, value in node.items())
    return isinstance(node, list) and any(map(_is_signed, node))
