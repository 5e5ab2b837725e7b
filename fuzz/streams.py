"""Streams, through the whole pipeline: any cutting equals the plain reply, and junk gets a designed error."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from starlette.types import Message

from coatcheck import events
from coatcheck.testing import ToolCall, Turn, fill
from coatcheck_proxy.asgi.bodies import BodyBudget
from coatcheck_proxy.asgi.endpoint import Endpoint
from coatcheck_proxy.clients.upstream import Response
from coatcheck_proxy.codec import Json, encode
from coatcheck_proxy.routes.model_call import call_model
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.settings.load import validated
from coatcheck_proxy.testing.render import render
from coatcheck_proxy.wire.dialect import Target
from coatcheck_proxy.wire.formats import DIALECT, WIRES
from fuzz import planted
from fuzz.choices import Choices

_CHAT, _RESPONSES = "chat/completions", "responses"
_OUTPUTS: list[Json] = [
    {},
    {},
    {"action": "redact", "restore": ["PERSON"]},
    {"action": "tokenize"},
    {"action": "block"},
]
_WITHHELD = "4012888888881881"
_JUNK: list[Any] = [
    None,
    "",
    "x_y",
    0,
    1,
    -1,
    1.5,
    True,
    [],
    {},
    [[]],
    [{}],
    [None],
    ["x"],
    {"text": 1},
    {"a": {}},
]
_FIELDS = (
    "choices index delta text content role tool_calls function_call function custom name arguments input id "
    "type annotations annotation url_citation logprobs finish_reason usage error message audio data refusal "
    "reasoning_details item item_id output_index content_index part response output call_id end_index"
)


class _Upstream:
    """Answers with `chunks`, in the provider's place."""

    content_type = "application/json"
    chunks: tuple[bytes, ...] = (b"{}",)
    payload = b""

    @asynccontextmanager
    async def call(
        self,
        target: Target,
        headers: Mapping[str, str],
        payload: bytes | None,
        scanned: Mapping[str, str] | None = None,
    ) -> AsyncIterator[Response]:
        async def chunks() -> AsyncIterator[bytes]:
            for chunk in filter(None, self.chunks):
                yield chunk

        self.payload = payload or b""
        yield Response(200, self.content_type, [], chunks())

    def without_keys(self, error: bytes) -> bytes:
        return error

    async def close(self) -> None:
        pass


class _Pipeline:
    def __init__(self, output: Mapping[str, object]) -> None:
        tools = {"policies": {"mail": {"disclose": ["PERSON", "EMAIL_ADDRESS"]}}, "unlisted": "deny"}
        privacy = {"key": planted.KEY, "token_scope": "caller"}
        settings = validated(
            {"output": output, "tools": tools, "privacy": privacy, "vault": {"state_dir": False}}
        )
        self._upstream = _Upstream()
        self._runtime = Runtime.build(
            settings, engine=planted.engine(), observer=self._observe, upstream=self._upstream
        )
        self._sessions = 0
        self.call(_CHAT, "application/json", [b"{}"])
        tokens = fill(
            "{PERSON} {PERSON[1]} {PERSON[2]} {EMAIL_ADDRESS} {CREDIT_CARD}", self._upstream.payload.decode()
        )
        self.words = [
            *planted.AWKWARD,
            "Marisol Okonkwo",
            "ilse/varga@fernpost.example",
            "PERSON_zzzzzzzz",
            '{"',
        ]
        for token in tokens.split():
            self.words += [token, token, token.lower(), token.replace("_", "\\_"), token[:-1], token[:7]]

    def _observe(self, event: events.Event) -> None:
        if isinstance(event, events.SessionChange):
            self._sessions += 1 if event.opened else -1

    def call(self, route: str, content_type: str, chunks: list[bytes]) -> list[Json]:
        """The reply's events, or the plain reply as the only one."""
        self._upstream.content_type, self._upstream.chunks = content_type, tuple(chunks)
        text, tool = ", ".join(planted.VALUES), {"name": "mail"}
        request: Json = {"input": text, "store": False, "tools": [{"type": "function", **tool}]}
        if route == _CHAT:
            request = {
                "messages": [{"role": "user", "content": text}],
                "tools": [{"type": "function", "function": tool}],
            }
        incoming: asyncio.Queue[Message] = asyncio.Queue()
        incoming.put_nowait(
            {"type": "http.request", "body": encode(request | {"stream": "stream" in content_type})}
        )
        sent: list[Message] = []

        async def send(message: Message) -> None:
            sent.append(message)

        budget = BodyBudget(self._runtime.settings.limits)
        endpoint = Endpoint(self._runtime, budget, DIALECT, route, partial(call_model, WIRES[route]))
        _LOOP.run_until_complete(
            endpoint({"headers": [], "query_string": b"", "path_params": {}}, incoming.get, send)
        )
        assert self._sessions == 0 and not sent[-1]["more_body"], "the request did not end"
        body = b"".join(message["body"] for message in sent[1:])
        assert b"internal_error" not in body
        if body.startswith(b"{"):
            return [json.loads(body)]
        return [json.loads(line[6:]) for line in body.split(b"\n") if line.startswith(b"data: {")]


_LOOP = asyncio.new_event_loop()
_PIPELINES = [_Pipeline(output) for output in _OUTPUTS]


def _slot(event: Json) -> tuple[object, Json, str] | None:
    """Which running text an event adds to, and where it has its piece."""
    if "choices" not in event:
        return (event["output_index"], event, "delta") if "delta" in event else None
    for choice in event["choices"]:
        delta = choice["delta"]
        for call in delta.get("tool_calls", ()):
            return call["index"], call["function"], "arguments"
        for key in ("content", "reasoning_content"):
            if delta.get(key):
                return key, delta, key
    return None


def _texts(stream: list[Json]) -> dict[object, str]:
    texts: dict[object, str] = {}
    for channel, holder, key in filter(None, map(_slot, stream)):
        texts[channel] = texts.get(channel, "") + holder[key]
    return {channel: text for channel, text in texts.items() if text}


def _plain_texts(reply: Json) -> dict[object, str]:
    texts: dict[object, str] = {}
    for n, item in enumerate(reply.get("output", ())):
        texts[n] = item.get("arguments") or (item.get("content") or item["summary"])[0]["text"]
    for choice in reply.get("choices", ()):
        message = choice["message"]
        texts = {key: message.get(key) for key in ("content", "reasoning_content")}
        texts |= {n: call["function"]["arguments"] for n, call in enumerate(message.get("tool_calls", ()))}
    return {channel: text for channel, text in texts.items() if text}


def _recut(choices: Choices, stream: list[Json]) -> Iterator[Json]:
    """The same stream, with each text cut in other places."""
    texts = _texts(stream)
    for event in stream:
        slot = _slot(event)
        if slot is None or not slot[1][slot[2]]:
            yield event
        elif slot[0] in texts:
            channel, holder, key = slot
            for piece in choices.cut(texts.pop(channel)):
                holder[key] = piece
                yield json.loads(json.dumps(event))


def _spoil(choices: Choices, stream: list[Any]) -> None:
    node: Any = stream
    while True:
        key = choices.one_of(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list)) or choices.below(5) == 4:
            break
        node = node[key]
    new = json.loads(json.dumps(choices.one_of([*_JUNK, node[key], choices.one_of(stream)])))
    match choices.below(4):
        case 0 if isinstance(node, dict):
            node[choices.one_of(_FIELDS.split())] = new
        case 0:
            node.insert(key, new)
        case 1 if node is not stream or len(stream) > 1:
            del node[key]
        case _:
            node[key] = new


def _spell(choices: Choices, route: str, stream: list[Json]) -> bytes:
    end, prefix = (
        choices.one_of([b"\n", b"\r\n", b"\r"]),
        choices.one_of([b"data: ", b"data:", b": hi\nid: 1\ndata: "]),
    )
    data = [encode(event) for event in stream] + [b"[DONE]"] * (route == _CHAT)
    return b"".join(prefix + item + b"\n\n" for item in data).replace(b"\n", end)


def check(data: bytes) -> None:
    choices = Choices(data)
    route, pipeline, mode = choices.one_of([_CHAT, _RESPONSES]), choices.one_of(_PIPELINES), choices.below(5)
    words = pipeline.words
    calls = [
        ToolCall(choices.one_of(["mail"] * 7 + ["refund"]), {choices.text(words, 1): choices.text(words, 3)})
        for _ in range(choices.below(3))
    ]
    turn = Turn(choices.text(words), calls, choices.text(words, 2))
    plain = render(route, turn, {})[1]
    if mode == 4:
        spoiled = [json.loads(plain[0])]
        for _ in range(1 + choices.below(3)):
            _spoil(choices, spoiled)
        pipeline.call(route, "application/json", [encode(spoiled[0])])
        return
    rendered = (chunk.partition(b"data: ")[2] for chunk in render(route, turn, {"stream": True})[1])
    stream = list(_recut(choices, [json.loads(item) for item in rendered if item.startswith(b"{")]))
    for _ in range(1 + choices.below(3) if mode == 2 else 0):
        _spoil(choices, stream)
    body = _spell(choices, route, stream)
    if mode == 3:
        body = body[: choices.below(body.rindex(b"{"))]
    chunks = (
        choices.cut(body) if len(body) < 2000 else [*choices.cut(body[:-1500]), *choices.cut(body[-1500:])]
    )
    got = pipeline.call(route, "text/event-stream", chunks if len(chunks) < 2000 else [body])
    if mode == 2:
        return
    if mode == 3:
        assert got[-1]["error"]["code"].startswith(("upstream_", "tool_not")), "a cut stream passed for whole"
        assert "arguments" not in json.dumps(got), "a call was released"
        return
    [expected] = pipeline.call(route, "application/json", plain)
    if "error" in expected:
        assert got[-1]["error"]["code"] == expected["error"]["code"]
        assert "arguments" not in json.dumps(got), "a call was released"
        return
    assert _texts(got) == _plain_texts(expected), "the stream differs from the plain reply"
    assert route == _CHAT or _plain_texts(got[-1]["response"]) == _plain_texts(expected)
    released = list(_plain_texts(expected).values())[len(_plain_texts(expected)) - len(calls) :]
    assert all(isinstance(json.loads(text), dict) and _WITHHELD not in text for text in released)
