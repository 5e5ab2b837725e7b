"""Plays an application's tool loop against the real pipeline, and records what crosses each boundary."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from coatcheck import CoatcheckError
from coatcheck.events import Event
from coatcheck.testing import Turn
from coatcheck.tokenizer import Tokenized, Tokenizer
from coatcheck.tokens.shape import Original
from coatcheck_proxy.codec import Json, encode, loads
from coatcheck_proxy.errors import status_of
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.request import parse, prepare
from coatcheck_proxy.pipeline.stream import relay_whole
from coatcheck_proxy.pipeline.tool_runs import answer_calls
from coatcheck_proxy.playground.model import follow
from coatcheck_proxy.playground.scenarios import Scenario
from coatcheck_proxy.playground.standins import StandIn, dry_context
from coatcheck_proxy.testing.render import render
from coatcheck_proxy.wire.formats import WIRES, read_tool_request

_CHAT = WIRES["chat/completions"]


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
    tokenized: dict[str, str] = field(default_factory=dict)
    """Each text as the model got it."""
    originals: dict[str, Original] = field(default_factory=dict)

    def trace(self, tokenizer: Tokenizer, texts: Sequence[str], results: Sequence[Tokenized]) -> None:
        self.tokenized |= {text: result.text for text, result in zip(texts, results, strict=True)}
        self.originals |= tokenizer.originals()


def _request(scenario: Scenario) -> Json:
    messages = [{"role": "user", "content": scenario.prompt}]
    if scenario.documents:
        messages.insert(
            0, {"role": "system", "content": f"Answer from these documents.\n{scenario.documents}"}
        )
    tools = [{"type": "function", "function": {"name": name}} for name in scenario.offered]
    return {"model": "scripted", "messages": messages} | ({"tools": tools} if tools else {})


class DryRun:
    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._recording = Recording(_request(scenario))

    async def play(self, real: Context) -> Recording:
        recording = self._recording
        messages = recording.sent["messages"]

        def executor(name: str) -> StandIn:
            return StandIn(partial(self._tool, name, by_proxy=True))

        async with dry_context(real, executor, recording.events.append, recording.trace) as context:
            try:
                while recording.answer is None:
                    message = await self._ask_model(context, recording.sent | {"messages": messages})
                    if calls := message.get("tool_calls"):
                        messages = [*messages, message, await self._use_tool(context, calls[0])]
                    else:
                        recording.answer = message["content"]
            except CoatcheckError as error:
                recording.error = error
                recording.wire.append(
                    (f"Coatcheck → application: {status_of(error)}", _CHAT.dialect.error_body(error))
                )
        return recording

    async def _ask_model(self, context: Context, body: Json) -> Json:
        """The message that the application gets back."""
        recording = self._recording
        recording.wire.append((f"Application → Coatcheck: POST /v1/{_CHAT.route}", body))
        with closing(context.tokenizer()) as tokenizer:
            prepared = await prepare(context, tokenizer, _CHAT, await parse(context, encode(body)), {})
            request = loads(prepared.payload.decode())
            turn = follow(self._scenario, context.profile.engine.types, request)
            recording.calls.append((request, turn))
            recording.wire.append(("Coatcheck → model", request))
            _, [written] = render(_CHAT.route, turn, request)
            shown, _ = await relay_whole(_CHAT, prepared.reply, written)
        reply = loads(shown.decode())
        recording.wire.append(("Coatcheck → application: 200", reply))
        message: Json = reply["choices"][0]["message"]
        return message

    async def _use_tool(self, context: Context, call: Json) -> Json:
        """The message with the tool's result."""
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        if name in context.profile.tools.needs_grant:
            reply = await self._call_back(context, call)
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

    async def _call_back(self, context: Context, call: Json) -> Json:
        async def unchanged() -> Context:
            return context

        wire = self._recording.wire
        wire.append(("Application → Coatcheck: POST /v1/tool-calls/execute", {"tool_calls": [call]}))
        reply = await answer_calls(
            context, [read_tool_request(call, context.profile.limits.nesting)], unchanged
        )
        wire.append(("Coatcheck → application: 200", reply))
        return reply

    def _tool(self, name: str, arguments: str, *, by_proxy: bool) -> str:
        recording = self._recording
        result = next(step.result for step in self._scenario.steps if step.tool == name)
        asked = recording.calls[-1][1].calls[0].arguments
        recording.runs.append(ToolRun(name, asked, loads(arguments), result, by_proxy))
        recording.wire.append((f"{'Coatcheck' if by_proxy else 'Application'} → {name}", loads(arguments)))
        return result
