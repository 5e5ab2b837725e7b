"""A mock provider, cheap enough to share two cores with the proxy: `python -m benchmarks.harness.mock PORT`.

A reply repeats what the request has between `OPENING` and `CLOSING`, so that a proxy has something to
restore. The model's name sets the script:

    mock                 a short answer, streamed on request
    mock-500             a stream of 500 chunks
    mock-500-20ms        the same, with 20 ms after each chunk
    mock-500-20ms-of-9   the same, held after its first chunk until 9 streams have been open at once
    mock-tool            a call to `send_email`

`POST /tool` is a tool's endpoint. `GET /last` gives the last body that was posted, and `GET /stats`
the number of requests, of open streams, and the most that were open at once.
"""

import asyncio
import base64
import itertools
import re
import struct
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, cast

import httptools
import orjson
import uvloop

from benchmarks.harness import mock_messages

OPENING, CLOSING = " send the answer to ", ", thank you."
# It ends in a comma, because a proxy must hold back a letter that could start a token.
FIRST_CHUNK = "Sure,"
TOOL = "send_email"

_SCRIPT = re.compile(r"-(\d+)(?:-(\d+)ms)?(?:-of-(\d+))?$")
_PIECE = re.compile(r" ?[^\W_]{1,6}|.", re.DOTALL)
_FILLER = (
    " I have read the notes and will write to {} today. The main points are the delivery date, the revised"
    " estimate and the two open questions about billing. If anything changes before the end of the week, I"
    " will send a short update, so that nobody has to ask twice."
)
_VECTOR = base64.b64encode(struct.pack("1536f", *(i / 1536 for i in range(1536))))
_USAGE = {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}
_HEAD = {"id": "chatcmpl-mock", "created": 1_800_000_000, "model": "mock"}
_STREAM = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
_JSON = b"HTTP/1.1 %d OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%b"
_serial = itertools.count()


def _echo(body: bytes) -> str:
    start = body.rfind(OPENING.encode())
    end = body.find(CLOSING.encode(), start)
    if start < 0 or end < 0:
        return "the customer"
    return cast(str, orjson.loads(b'"%b"' % body[start + len(OPENING) : end]))


def _pieces(echo: str, count: int) -> list[str]:
    """Cut as a model's tokenizer would, so that a token or placeholder arrives in several chunks."""
    pieces = _PIECE.findall(_FILLER.format(echo))
    return [FIRST_CHUNK, *itertools.islice(itertools.cycle(pieces), count - 1 if count else len(pieces))]


def _frame(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)


def _chat_event(delta: dict[str, Any], finish: str | None = None) -> bytes:
    choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
    return _frame(
        b"data: %b\n\n" % orjson.dumps(_HEAD | {"object": "chat.completion.chunk", "choices": choices})
    )


@lru_cache(maxsize=4096)
def _chat_piece(piece: str) -> bytes:
    return _chat_event({"content": piece})


def _chat_stream(pieces: list[str]) -> Iterator[bytes]:
    yield _chat_event({"role": "assistant", "content": ""}) + _chat_piece(pieces[0])
    yield from map(_chat_piece, pieces[1:])
    yield _chat_event({}, "stop") + _frame(b"data: [DONE]\n\n")


def _chat(echo: str, tool: bool) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": FIRST_CHUNK + _FILLER.format(echo)}
    if tool:
        function = {"name": TOOL, "arguments": orjson.dumps({"to": echo, "subject": "Your order"}).decode()}
        call = {"id": f"call_{next(_serial)}", "type": "function", "function": function}
        message |= {"content": None, "tool_calls": [call]}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if tool else "stop"}
    return _HEAD | {"object": "chat.completion", "choices": [choice], "usage": _USAGE}


def _response(text: str) -> dict[str, Any]:
    number = next(_serial)
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {"id": f"msg_{number}", "type": "message", "role": "assistant", "status": "completed"}
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": _HEAD["created"],
        "model": "mock",
        "status": "completed",
        "output": [item | {"content": [part]}],
        "usage": {"input_tokens": 9, "output_tokens": 9, "total_tokens": 18},
    }


def _responses_stream(pieces: list[str]) -> Iterator[bytes]:
    response, numbers = _response("".join(pieces)), itertools.count()
    [item] = response["output"]
    [part] = item["content"]
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}

    def event(kind: str, **fields: object) -> bytes:
        data = orjson.dumps({"type": f"response.{kind}", "sequence_number": next(numbers), **fields})
        return _frame(b"event: response.%b\ndata: %b\n\n" % (kind.encode(), data))

    yield (
        event("created", response=response | {"status": "in_progress", "output": []})
        + event("output_item.added", output_index=0, item=item | {"status": "in_progress", "content": []})
        + event("content_part.added", **place, part=part | {"text": ""})
        + event("output_text.delta", **place, delta=pieces[0])
    )
    for piece in pieces[1:]:
        yield event("output_text.delta", **place, delta=piece)
    yield (
        event("output_text.done", **place, text=part["text"])
        + event("content_part.done", **place, part=part)
        + event("output_item.done", output_index=0, item=item)
        + event("completed", response=response)
    )


def _message(echo: str, tool: bool) -> dict[str, Any]:
    if not tool:
        return mock_messages.message([{"type": "text", "text": FIRST_CHUNK + _FILLER.format(echo)}])
    call = {"type": "tool_use", "id": f"toolu_{next(_serial)}", "name": TOOL}
    return mock_messages.message([call | {"input": {"to": echo, "subject": "Your order"}}])


def _messages_stream(pieces: list[str]) -> Iterator[bytes]:
    return map(_frame, mock_messages.stream(pieces))


_STREAMS = {b"responses": _responses_stream, b"messages": _messages_stream}


def _embeddings(inputs: str | list[str]) -> bytes:
    count = 1 if isinstance(inputs, str) else len(inputs)
    rows = b",".join(
        b'{"object":"embedding","index":%d,"embedding":"%b"}' % (i, _VECTOR) for i in range(count)
    )
    return b'{"object":"list","model":"mock","data":[%b],"usage":{"prompt_tokens":9,"total_tokens":9}}' % rows


class _Server(asyncio.Protocol):
    last = b"{}"
    requests = open_streams = most_streams = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._parser = httptools.HttpRequestParser(self)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_message_begin(self) -> None:
        self._path = b""
        self._body: list[bytes] = []

    def on_url(self, url: bytes) -> None:
        self._path += url

    def on_body(self, body: bytes) -> None:
        self._body.append(body)

    def on_message_complete(self) -> None:
        route, body = self._path.rpartition(b"/")[2], b"".join(self._body)
        if not body:
            stats = {name: getattr(_Server, name) for name in ("requests", "open_streams", "most_streams")}
            models = {"object": "list", "data": [{"id": "mock", "object": "model"}]}
            known = {b"last": _Server.last, b"stats": orjson.dumps(stats), b"models": orjson.dumps(models)}
            return self._send(known.get(route, b"{}"), 200 if route in known else 404)
        _Server.last = body
        _Server.requests += 1
        request = orjson.loads(body)
        if route == b"tool":
            # A benchmark chooses the result by posting it to /result first.
            return self._send(_results.pop() if _results else b'{"status":"sent"}')
        if route == b"result":
            _results.append(request["text"].encode())
            return self._send(b"{}")
        if route == b"embeddings":
            return self._send(_embeddings(request["input"]))
        echo, model = _echo(body), request["model"]
        if request.get("stream"):
            count, pause, crowd = (
                map(int, script.groups(0)) if (script := _SCRIPT.search(model)) else (0, 0, 0)
            )
            pieces = _pieces(echo, count)
            return self._stream(_STREAMS.get(route, _chat_stream)(pieces), pause / 1000, crowd)
        if route == b"messages":
            return self._send(orjson.dumps(_message(echo, model.endswith("-tool"))))
        if route == b"responses":
            return self._send(orjson.dumps(_response(FIRST_CHUNK + _FILLER.format(echo))))
        self._send(orjson.dumps(_chat(echo, model.endswith("-tool"))))

    def _send(self, body: bytes, status: int = 200) -> None:
        self._transport.write(_JSON % (status, len(body), body))

    def _stream(self, events: Iterator[bytes], pause: float, crowd: int) -> None:
        if not pause:
            return self._transport.write(b"".join((_STREAM, *events, _frame(b""))))

        def step(head: bytes = b"") -> None:
            if not self._transport.is_closing():
                if not head and _Server.most_streams < crowd:
                    asyncio.get_running_loop().call_later(0.2, step)
                    return
                event = next(events, None)
                self._transport.write(head + (event or _frame(b"")))
                if event:
                    asyncio.get_running_loop().call_later(pause, step)
                    return
            _Server.open_streams -= 1

        _Server.open_streams += 1
        _Server.most_streams = max(_Server.most_streams, _Server.open_streams)
        step(_STREAM)


_results: list[bytes] = []


async def _serve(port: int) -> None:
    server = await asyncio.get_running_loop().create_server(_Server, "127.0.0.1", port, backlog=4096)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(_serve(int(sys.argv[1])))
