"""Streamed chat replies. Text flows; tool calls are put together and, with the finish, sent last."""

from typing import Any, cast

from coatcheck_proxy.codec import Json, dumps
from coatcheck_proxy.errors import broken_off, invalid_reply
from coatcheck_proxy.wire.base import StreamReader
from coatcheck_proxy.wire.openai.chat_reply import (
    CHOICE,
    CONTENT,
    FRAME,
    FRAME_KEYS,
    Path,
    citations,
    read_calls,
    running_texts,
)
from coatcheck_proxy.wire.parts import Channel, Parts, Step
from coatcheck_proxy.wire.rules import objects, walk

_PLAIN_CHOICE = frozenset({"index", "delta", "text", "finish_reason", "logprobs"})
_REPEATED = ("id", "object", "created", "model", "system_fingerprint", "service_tier")
_COMPLETION: Path = ()


class _Choice:
    def __init__(self) -> None:
        self.finished = False
        self.has_role = False
        self.calls: list[Json] = []
        self.by_index: dict[int, Json] = {}
        self.legacy: Json = {}
        self.annotations: list[Json] = []


class ChatStream(StreamReader):
    end_marker = b"data: [DONE]\n\n"

    def __init__(self) -> None:
        super().__init__()
        self._choices: dict[int, _Choice] = {}
        self._frame: Json = {}
        self._finishing = False

    def read(self, event: Json) -> list[Step]:
        choices = objects(event, "choices")
        step = Step(event, late=self._finishing and not choices)
        if not event.keys() <= FRAME_KEYS:
            if not choices and isinstance(event.get("message"), str):
                raise broken_off()  # an error without its wrapper, which `[DONE]` may still follow
            walk(_parts(step), event, FRAME)
        if not self._frame and choices and event.get("object") != "":
            self._frame = {key: event[key] for key in _REPEATED if key in event}
        finishes, emptied = [], False
        for choice in choices:
            index = choice.setdefault("index", 0)
            if type(index) is not int:
                raise invalid_reply("has a choice whose index is not a number")
            state = self._choices.get(index) or self._choices.setdefault(index, _Choice())
            if choice.get("logprobs") or not choice.keys() <= _PLAIN_CHOICE:
                walk(_parts(step), choice, CHOICE)
            if choice.get("message"):
                # Some servers repeat the whole message so far, which the deltas already carry.
                del choice["message"]
            if choice.get("text"):
                if type(choice["text"]) is not str:
                    raise invalid_reply("has a choice whose text is not a string")
                step.pieces.append(((index, _COMPLETION), choice, "text"))
            delta = choice.get("delta")
            if type(delta) is dict and len(delta) == 1 and type(delta.get("content")) is str:
                step.pieces.append(((index, CONTENT), delta, "content"))
                step.plain = len(choices) == 1
            elif delta:
                emptied |= self._read_delta(delta, index, state, step)
            if reason := choice.get("finish_reason"):
                if reason == "error":
                    raise broken_off()
                state.finished = self._finishing = True
                blank: Json = {"text": ""} if "text" in choice else {"delta": {}}
                finishes.append({"index": index, **blank, "finish_reason": reason})
                choice["finish_reason"] = None
        step.plain = step.plain and step.parts is None and not finishes and not event.get("usage")
        steps = [step]
        if finishes:
            if step.pieces or step.parts or any(choice.get("delta") for choice in choices):
                last = {**self._frame, "choices": finishes}
                if event.get("usage"):
                    last["usage"] = event.pop("usage")
                return [step, Step(last, late=True)]
            for choice in choices:
                choice.update(next((f for f in finishes if f["index"] == choice["index"]), {}))
            step.late = True
        elif (
            self._finishing and event.get("usage") and not any(holder[key] for _, holder, key in step.pieces)
        ):
            # Gateways put an empty choice beside it. The SDK takes the usage from the last chunk.
            step.pieces, step.plain, step.late = [], False, True
        elif (
            emptied
            and step.parts is None
            and not event.get("usage")
            and not any(c.get("delta") for c in choices)
        ):
            return []
        return steps

    def _read_delta(self, delta: object, index: int, state: _Choice, step: Step) -> bool:
        """True if part of it was set aside for the end."""
        if not isinstance(delta, dict):
            raise invalid_reply("has a delta that is not an object")
        if delta.get("role"):
            if state.has_role:
                del delta["role"]  # the SDK would join them: "assistantassistant"
            state.has_role = True
        set_aside = bool(delta.get("tool_calls") or delta.get("function_call") or delta.get("annotations"))
        if set_aside:
            for fragment in objects(delta, "tool_calls"):
                _add_fragment(state, fragment)
            if isinstance(delta.get("function_call"), dict):
                _join(state.legacy, delta["function_call"])
            state.annotations += objects(delta, "annotations")
            for key in ("tool_calls", "function_call", "annotations"):
                delta.pop(key, None)
        parts = step.parts or Parts(role="assistant")
        step.pieces += (((index, path), holder, key) for path, holder, key in running_texts(delta, parts))
        step.plain = len(step.pieces) == 1 == sum(map(bool, delta.values())) and step.pieces[0][1] is delta
        if parts.texts or parts.sides:
            step.parts = parts
        return set_aside

    def finish(self, *, marked: bool) -> list[Step]:
        if not (marked or (self._choices and all(state.finished for state in self._choices.values()))):
            raise broken_off()
        steps = []
        for index, state in sorted(self._choices.items()):
            deltas: list[Json] = [{"annotations": state.annotations}] if state.annotations else []
            deltas += ({"tool_calls": [_settled(call) | {"index": n}]} for n, call in enumerate(state.calls))
            deltas += [{"function_call": _settled(state.legacy)}] if state.legacy else []
            for delta in deltas:
                step = Step(self._chunk(index, {"delta": delta}), late=True)
                parts = _parts(step)
                step.anchors = [((index, CONTENT), citation) for citation in citations(delta)]
                list(running_texts(delta, parts))
                read_calls(delta, parts)
                self.calls += parts.calls
                steps.append(step)
        return steps

    def piece(self, channel: Channel, text: str) -> Json:
        index, path = cast(tuple[int, Path], channel)
        if path == _COMPLETION:
            return self._chunk(index, {"text": text})
        node: Any = text
        for key in reversed(path):
            node = {key: node} if isinstance(key, str) else [dict(key) | node]
        return self._chunk(index, {"delta": node})

    def _chunk(self, index: int, fields: Json) -> Json:
        return {**self._frame, "choices": [{"index": index, **fields, "finish_reason": None}]}


def _parts(step: Step) -> Parts:
    step.parts = step.parts or Parts(role="assistant")
    return step.parts


def _add_fragment(state: _Choice, fragment: Json) -> None:
    """Gemini and Mistral leave out the index, and some servers give every call the same one."""
    index = fragment.pop("index", None)
    call = state.by_index.get(index) if type(index) is int else next(reversed(state.calls), None)
    if call is not None and fragment.get("id") and call.get("id") not in (None, "", fragment["id"]):
        call = next((known for known in state.calls if known.get("id") == fragment["id"]), None)
    elif call is not None and index is None and not fragment.get("id") and _name(fragment) and _name(call):
        call = None
    if call is None:
        call = {}
        state.calls.append(call)
    if type(index) is int:
        state.by_index[index] = call
    _join(call, fragment)


def _name(call: Json) -> object:
    inner = call.get("function") or call.get("custom")
    return inner.get("name") if isinstance(inner, dict) else None


class _Pieces(list[str]):
    """Arguments so far. Joining them once keeps a long call linear."""


def _join(into: Json, fragment: Json) -> None:
    for key, value in fragment.items():
        if value is None:
            continue
        if key in ("arguments", "input"):
            into.setdefault(key, _Pieces()).append(value if isinstance(value, str) else dumps(value))
        elif isinstance(value, dict):
            if not isinstance(into.get(key), dict):
                into[key] = {}
            _join(into[key], value)
        elif key == "name" and isinstance(value, str) and into.get(key) != value:
            into[key] = f"{into.get(key, '')}{value}"
        elif not into.get(key):
            into[key] = value


def _settled(call: Json) -> Json:
    return {
        key: "".join(value)
        if isinstance(value, _Pieces)
        else _settled(value)
        if isinstance(value, dict)
        else value
        for key, value in call.items()
    }
