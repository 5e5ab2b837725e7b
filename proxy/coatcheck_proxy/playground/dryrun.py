"""Plays an application's tool loop against the real pipeline, and records what crosses each boundary."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial

from coatcheck import CoatcheckError
from coatcheck.events import Event
from coatcheck_proxy.codec import Json, encode, loads
from coatcheck_proxy.errors import status_of
from coatcheck_proxy.pipeline.additions import note_for
from coatcheck_proxy.pipeline.profile import Context
from coatcheck_proxy.pipeline.request import parse, prepare
from coatcheck_proxy.pipeline.stream import relay_whole
from coatcheck_proxy.pipeline.tool_runs import answer_calls
from coatcheck_proxy.playground.marks import Marks
from coatcheck_proxy.playground.model import offered_in
from coatcheck_proxy.playground.protection import Protection, protection_of, route_named
from coatcheck_proxy.playground.scenarios import Choice, Scenario
from coatcheck_proxy.playground.script import follow
from coatcheck_proxy.playground.standins import StandIn, dry_context
from coatcheck_proxy.routes.monitor import granting, unprotected
from coatcheck_proxy.testing.render import render
from coatcheck_proxy.wire.formats import WIRES, read_tool_request

_CHAT = WIRES["chat/completions"]


@dataclass(repr=False)
class ToolRun:
    name: str
    got: str
    result: str
    by_proxy: bool


@dataclass(repr=False)
class ModelCall:
    messages: list[Json]
    """Those that the model got, without the note, and then its own."""
    note: str
    offered: list[str]


@dataclass(repr=False)
class Recording:
    sent: Json
    """The application's first request."""
    protection: Protection
    marks: Marks = field(default_factory=Marks)
    last_call: ModelCall | None = None
    """It holds the whole conversation."""
    runs: list[ToolRun] = field(default_factory=list)
    answer: str | None = None
    direct: bool = False
    """The answer is a tool's result."""
    error: CoatcheckError | None = None
    would_refuse: list[CoatcheckError] = field(default_factory=list)
    """What monitoring let pass."""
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


def _apart(messages: list[Json], note: str) -> tuple[list[Json], str]:
    """The messages without the note, and the note if they had it."""
    first, *others = messages
    if not (note and first["role"] == "system" and first["content"].endswith(note)):
        return messages, ""
    own = first["content"].removesuffix(note).removesuffix("\n\n")
    return [first | {"content": own}, *others] if own else others, note


def text_of(message: Json) -> str:
    """What it says, or the arguments of its call."""
    calls = message.get("tool_calls")
    return str(calls[0]["function"]["arguments"] if calls else message["content"])


class DryRun:
    def __init__(self, choice: Choice, real: Context) -> None:
        self._scenario = choice.scenario
        self._real = real
        self._route = route_named(real.profile, choice.upstream)
        protection = protection_of(real.profile, self._route, as_enforced=choice.as_enforced)
        self._monitors = protection == "monitor"
        self._recording = Recording(_request(choice.scenario), protection)

    async def play(self) -> Recording:
        recording = self._recording
        messages = recording.sent["messages"]

        def executor(name: str) -> StandIn:
            return StandIn(partial(self._tool, name, by_proxy=True))

        async with dry_context(self._real, executor, recording.events.append, recording.marks) as context:
            routed = context.via(self._route)
            callback = unprotected(context) if self._monitors else context
            try:
                while recording.answer is None:
                    message = await self._ask_model(routed, recording.sent | {"messages": messages})
                    if calls := message.get("tool_calls"):
                        messages = [*messages, message, await self._use_tool(callback, calls[0])]
                    else:
                        recording.answer = message["content"]
            except CoatcheckError as error:
                recording.error = error
                recording.wire.append(
                    (f"Coatcheck → application: {status_of(error)}", _CHAT.dialect.error_body(error))
                )
        return recording

    async def _ask_model(self, context: Context, body: Json) -> Json:
        """The message that the application gets back. Under monitoring, the pipeline only sees copies."""
        self._recording.wire.append((f"Application → Coatcheck: POST /v1/{_CHAT.route}", body))
        with closing(context.tokenizer()) as tokenizer, ExitStack() as sessions:
            copies = await granting(context, _CHAT, encode(body), sessions) if self._monitors else []
            prepared, request, note = None, body, ""
            with self._noting_refusal():
                prepared = await prepare(context, tokenizer, _CHAT, await parse(context, encode(body)), {})
            if prepared and not self._monitors:
                request = loads(prepared.payload.decode())
                note = note_for(context.profile.privacy.note, tokenizer)
            written = shown = self._play_model(request, note)
            for copy in copies:
                with suppress(CoatcheckError):
                    await relay_whole(_CHAT, copy, written)
            if prepared:
                with self._noting_refusal():
                    shown, _ = await relay_whole(_CHAT, prepared.reply, written)
        reply = loads((written if self._monitors else shown).decode())
        self._recording.wire.append(("Coatcheck → application: 200", reply))
        message: Json = reply["choices"][0]["message"]
        return message

    @contextmanager
    def _noting_refusal(self) -> Iterator[None]:
        try:
            yield
        except CoatcheckError as error:
            if not self._monitors:
                raise
            self._recording.would_refuse.append(error)

    def _play_model(self, request: Json, note: str) -> bytes:
        recording, offered = self._recording, list(offered_in(request))
        recording.wire.append(("Coatcheck → model", request))
        messages, note = _apart(request["messages"], note)
        turn = follow(self._scenario, messages, offered, recording.marks)
        _, [written] = render(_CHAT.route, turn, request)
        reply = loads(written.decode())
        recording.wire.append(("Model → Coatcheck", reply))
        message = reply["choices"][0]["message"]
        recording.marks.written(text_of(message))
        recording.last_call = ModelCall([*messages, message], note, offered)
        return written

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
        recording.runs.append(ToolRun(name, arguments, result, by_proxy))
        recording.wire.append((f"{'Coatcheck' if by_proxy else 'Application'} → {name}", loads(arguments)))
        return result
