"""Plays an application's tool loop against the real handlers, and records what crosses each boundary."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from starlette.types import Message

from coatcheck import Caller, CoatcheckError
from coatcheck.events import Event
from coatcheck.testing import Turn
from coatcheck_proxy.asgi.connection import Connection
from coatcheck_proxy.asgi.endpoint import Handler
from coatcheck_proxy.codec import Json, encode, loads
from coatcheck_proxy.errors import body_of, status_of
from coatcheck_proxy.playground.model import ScriptedProvider, follow
from coatcheck_proxy.playground.scenarios import Scenario
from coatcheck_proxy.playground.standins import StandIn, WatchedEngine, dry_runtime
from coatcheck_proxy.routes.callback import execute
from coatcheck_proxy.routes.model_call import forward
from coatcheck_proxy.runtime import Runtime
from coatcheck_proxy.telemetry.audit import Record
from coatcheck_proxy.wire import WIRES


@dataclass(repr=False)
class ToolRun:
    name: str
    asked: Json
    """The arguments as the model wrote them."""
    got: Json
    result: str
    by_proxy: bool


@dataclass(repr=False)
class Recording:
    engine: WatchedEngine
    sent: Json
    """The application's first request."""
    calls: list[tuple[Json, Turn]] = field(default_factory=list)
    """Each request that reached the model, with its answer."""
    runs: list[ToolRun] = field(default_factory=list)
    answer: str | None = None
    direct: bool = False
    """The answer is a tool's result."""
    error: CoatcheckError | None = None
    events: list[Event] = field(default_factory=list)
    wire: list[tuple[str, Json]] = field(default_factory=list)


def _request(scenario: Scenario) -> Json:
    messages = [{"role": "user", "content": scenario.prompt}]
    if scenario.documents:
        messages.insert(
            0, {"role": "system", "content": f"Answer from these documents.\n{scenario.documents}"}
        )
    tools = [{"type": "function", "function": {"name": name}} for name in scenario.offered]
    return {"model": "scripted", "messages": messages} | ({"tools": tools} if tools else {})


class DryRun:
    def __init__(self, real: Runtime, caller: Caller, credential: str | None, scenario: Scenario) -> None:
        self._caller = caller
        self._scenario = scenario
        # The callback authenticates again before each tool.
        self._headers = [(b"api-key", credential.encode("latin-1"))] if credential else []
        self._recording = recording = Recording(WatchedEngine(real.engine), _request(scenario))
        self._runtime = dry_runtime(
            real,
            recording.engine,
            ScriptedProvider(self._model),
            lambda name: StandIn(partial(self._tool, name, by_proxy=True)),
            recording.events.append,
        )

    async def play(self) -> Recording:
        recording = self._recording
        messages = recording.sent["messages"]
        chat = partial(forward, WIRES["chat/completions"])
        try:
            while recording.answer is None:
                reply = await self._post(
                    "/v1/chat/completions", chat, recording.sent | {"messages": messages}
                )
                message = reply["choices"][0]["message"]
                if calls := message.get("tool_calls"):
                    messages = [*messages, message, await self._use_tool(calls[0])]
                else:
                    recording.answer = message["content"]
        except CoatcheckError as error:
            recording.error = error
            recording.wire.append((f"Coatcheck → application: {status_of(error)}", body_of(error)))
        return recording

    async def _use_tool(self, call: Json) -> Json:
        """The message with the tool's result."""
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        if name in self._runtime.policy.needs_grant:
            reply = await self._post("/v1/tool-calls/execute", execute, {"tool_calls": [call]})
            [result] = reply["results"]
            if result["status"] == "executed":
                message: Json = result["message"]
                if reply["return_direct"]:
                    self._recording.answer, self._recording.direct = message["content"], True
                return message
            arguments = result["arguments"]
        return {
            "role": "tool",
            "tool_call_id": call["id"],
            "content": self._tool(name, arguments, by_proxy=False),
        }

    def _model(self, request: Json) -> Turn:
        turn = follow(self._scenario, self._runtime.engine.types, request)
        self._recording.calls.append((request, turn))
        self._recording.wire.append(("Coatcheck → model", request))
        return turn

    def _tool(self, name: str, arguments: str, *, by_proxy: bool) -> str:
        recording = self._recording
        result = next(step.result for step in self._scenario.steps if step.tool == name)
        asked = recording.calls[-1][1].calls[0].arguments
        recording.runs.append(ToolRun(name, asked, loads(arguments), result, by_proxy))
        recording.wire.append((f"{'Coatcheck' if by_proxy else 'Application'} → {name}", loads(arguments)))
        return result

    async def _post(self, route: str, handler: Handler, body: Json) -> Json:
        """A request without a socket. Its record is never closed, so it writes no audit line."""
        runtime, wire = self._runtime, self._recording.wire
        incoming: asyncio.Queue[Message] = asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": encode(body)})
        chunks: list[bytes] = []

        async def send(message: Message) -> None:
            chunks.append(message.get("body", b""))

        scope = {"headers": self._headers, "query_string": b"", "path_params": {}}
        record = Record(route, runtime.metrics, runtime.observer)
        wire.append((f"Application → Coatcheck: POST {route}", body))
        await handler(
            runtime, Connection(scope, incoming.get, send, runtime.settings.limits, record), self._caller
        )
        reply: Json = loads(b"".join(chunks).decode())
        wire.append((f"Coatcheck → application: {record.status}", reply))
        return reply
