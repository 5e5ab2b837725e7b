"""The model of the demo and of dry runs. Like a real one, it knows only what it was sent."""

from collections import Counter
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

from coatcheck.testing import ToolCall, Turn, fill
from coatcheck.tokens.shape import token_ranges, type_of
from coatcheck_proxy.clients.upstream import Response
from coatcheck_proxy.codec import Json, dumps, encode, loads
from coatcheck_proxy.playground.scenarios import Scenario
from coatcheck_proxy.testing.render import TEXTLESS, render, render_textless
from coatcheck_proxy.wire.dialect import Target

_MODELS = {
    "object": "list",
    "data": [{"id": "scripted", "object": "model", "created": 1, "owned_by": "coatcheck"}],
}
_MOST_DETAILS = 20
_MOST_CHOICES = 128
# Names of arguments that share no word with their type.
_MEANT = {"name": "person", "to": "email", "recipient": "email", "mail": "email", "dob": "birth"}


class ScriptedProvider:
    """Stands where the upstream does."""

    def __init__(self, script: Callable[[Json], Turn]) -> None:
        self._script = script

    @asynccontextmanager
    async def call(
        self,
        target: Target,
        client_headers: Mapping[str, str],
        payload: bytes | None,
        scanned: Mapping[str, str] | None = None,
    ) -> AsyncIterator[Response]:
        status, (content_type, chunks) = 200, ("application/json", [encode(_MODELS)])
        if payload is not None:
            request = loads(payload.decode())
            try:
                if (request.get("n") or 1) > _MOST_CHOICES:
                    raise ValueError
                if target.route in TEXTLESS:
                    chunks = [encode(render_textless(target.route, request))]
                else:
                    content_type, chunks = render(target.route, self._script(request), request)
            except (LookupError, TypeError, ValueError, AttributeError):
                # The proxy passes on fields that it does not know, for the provider to judge.
                error = {"message": "The scripted model cannot read this request.", "code": "invalid_request"}
                status, chunks = 400, [encode({"error": error})]

        async def body() -> AsyncIterator[bytes]:
            for chunk in chunks:
                yield chunk

        yield Response(status, content_type, [], body())

    def without_keys(self, error: bytes) -> bytes:
        return error

    async def close(self) -> None:
        pass


def offered_in(request: Json) -> dict[str, Json]:
    """Function tools by name, as chat or Responses spells them."""
    functions = (
        tool.get("function", tool) for tool in request.get("tools") or () if tool.get("type") == "function"
    )
    return {function["name"]: function for function in functions}


def follow(scenario: Scenario, types: Collection[str], request: Json) -> Turn:
    """The scenario's next turn."""
    offered = offered_in(request)
    steps = [step for step in scenario.steps if scenario.insists or step.tool in offered]
    done = sum(message["role"] == "tool" for message in request["messages"])
    details = _details(request, types)
    if done < len(steps):
        step = steps[done]
        arguments = {key: text for key, value in step.arguments.items() if (text := _filled(value, request))}
        return Turn(calls=[ToolCall(step.tool, arguments or details or {"request": scenario.title})])
    said = [_filled(step.says, request) for step in steps]
    if len(steps) < len(scenario.steps):
        said.append("I have no tool for the rest." if steps else "I have no tool for that.")
    return Turn("\n".join(filter(None, said)) or _filled(scenario.reply, request) or _repeat(details))


def improvise(types: Collection[str], request: Json) -> Turn:
    """A turn for any request: it calls a tool that is offered, once, and then repeats what it was told."""
    details, offered = _details(request, types), offered_in(request)
    items = request.get("messages") or request.get("input")
    last: Json = items[-1] if items and isinstance(items, list) else {"content": items}
    answered = last.get("role") == "tool" or last.get("type") == "function_call_output"
    if offered and not answered and request.get("tool_choice") != "none":
        asked = dumps(request.get("tool_choice")), dumps(last)
        name = next((name for text in asked for name in offered if name in text), next(iter(offered)))
        return Turn(calls=[ToolCall(name, _arguments(offered[name].get("parameters") or {}, details))])
    shape: Json = request.get("response_format") or (request.get("text") or {}).get("format") or {}
    if shape.get("type") in ("json_schema", "json_object"):
        return Turn(dumps(_arguments((shape.get("json_schema") or shape).get("schema") or {}, details)))
    return Turn(_repeat(details))


def _filled(template: str, request: Json) -> str:
    """Nothing, if the model lacks one of its tokens."""
    with suppress(AssertionError):
        return fill(template, request)
    return ""


def _details(request: Json, types: Collection[str]) -> dict[str, str]:
    """The request's first tokens, named `person`, `person_2` and so on."""
    text = dumps({key: value for key, value in request.items() if key != "tools"})
    ranges = token_ranges(text, tuple(sorted(types, key=len, reverse=True)))
    counts: Counter[str] = Counter()
    details = {}
    for token in list(dict.fromkeys(text[start:end] for start, end in ranges))[:_MOST_DETAILS]:
        name = type_of(token).lower()
        counts[name] += 1
        details[name if counts[name] == 1 else f"{name}_{counts[name]}"] = token
    return details


def _repeat(details: Mapping[str, str]) -> str:
    if not details:
        return "I am a scripted model, and I was sent no token that I could repeat."
    lines = (f"{name.replace('_', ' ')}: {token}" for name, token in details.items())
    return "I am a scripted model, so I only repeat the details.\n\n" + "\n".join(lines)


def _arguments(schema: Json, details: dict[str, str]) -> Json:
    """Gives each property the token whose type its name suggests, or else a plain value of its kind."""
    if "properties" not in schema:
        return details

    def value(name: str, shape: Json) -> Any:
        if shape.get("anyOf"):
            return value(name, shape["anyOf"][0])
        if shape.get("enum"):
            return shape["enum"][0]
        if shape.get("type") == "object":
            return _arguments(shape, details)
        plain = {"integer": 1, "number": 1, "boolean": True, "array": []}
        if str(shape.get("type")) in plain:
            return plain[shape["type"]]
        words = {_MEANT.get(word, word) for word in name.lower().split("_")}
        best = max(details, key=lambda key: len(words & set(key.split("_"))), default="")
        return details[best] if words & set(best.split("_")) else "example"

    return {name: value(name, shape) for name, shape in schema["properties"].items()}
