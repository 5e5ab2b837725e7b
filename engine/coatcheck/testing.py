"""For your own tests: a scripted model, and a probe that records what the model and each tool received."""

import json
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from coatcheck.events import Event, SessionChange
from coatcheck.text.decoded import View
from coatcheck.text.json_leaves import leaves
from coatcheck.text.trees import map_tree
from coatcheck.tokens.shape import token_pattern

_PLACEHOLDER = re.compile(r"\{([A-Z][A-Z0-9_]*)(?:\[(-?\d+)\])?\}")


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str | None = None


@dataclass(frozen=True)
class Turn:
    text: str = ""
    calls: Sequence[ToolCall] = ()
    reasoning: str = ""


Script = str | ToolCall | Sequence[ToolCall] | Turn


def _texts(value: object) -> Iterator[str]:
    """Every string, key and number, with JSON and other encodings undone."""
    for leaf in leaves(json.dumps([value]), nesting=1000):
        yield leaf.text
        yield View(leaf.text).text


def fill(template: str, request: object) -> str:
    """Replaces `{PERSON}` by the first such token in the request, `{PERSON[1]}` by the second, `[-1]` the last."""

    def token(match: re.Match[str]) -> str:
        tokens = list(dict.fromkeys(re.findall(token_pattern(match[1]), json.dumps(request))))
        index = int(match[2] or 0)
        if not -len(tokens) <= index < len(tokens):
            raise AssertionError(f"The script uses {match[0]}, but the model got {len(tokens)} such tokens.")
        return str(tokens[index])

    return _PLACEHOLDER.sub(token, template)


class Probe:
    """Pass `probe.observe` as the observer, and wrap each tool in `probe.tool`."""

    def __init__(self) -> None:
        self.model_requests: list[Any] = []
        self.tool_calls: list[tuple[str, dict[str, Any]]] = []
        self.events: list[Event] = []
        self._opened = self._open = 0
        self._changed = threading.Condition()

    def observe(self, event: Event) -> None:
        with self._changed:
            self.events.append(event)
            if isinstance(event, SessionChange):
                self._opened += event.opened
                self._open += 1 if event.opened else -1
                self._changed.notify_all()

    def tool(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def recorded(**arguments: Any) -> Any:
            self.tool_calls.append((name, arguments))
            return function(**arguments)

        return recorded

    def calls_of(self, name: str) -> list[dict[str, Any]]:
        return [arguments for tool, arguments in self.tool_calls if tool == name]

    def assert_model_never_saw(self, *values: str) -> None:
        if not self.model_requests:
            raise AssertionError("The model was never called, so this shows nothing.")
        _assert_absent(values, self.model_requests, "The model")

    def assert_model_not_called(self) -> None:
        if self.model_requests:
            raise AssertionError(f"The model was called {len(self.model_requests)} times.")

    def assert_tool_got(self, name: str, /, **arguments: Any) -> None:
        """Some call of the tool had these arguments, among others."""
        calls = self.calls_of(name)
        if not any(
            all(key in call and call[key] == value for key, value in arguments.items()) for call in calls
        ):
            raise AssertionError(
                f"None of the {len(calls)} calls of {name} had these values for {sorted(arguments)}."
            )

    def assert_tool_never_saw(self, name: str, *values: str) -> None:
        _assert_absent(values, self.calls_of(name), f"Tool {name}")

    def assert_tool_not_called(self, name: str) -> None:
        if calls := self.calls_of(name):
            raise AssertionError(f"Tool {name} was called {len(calls)} times.")

    def assert_no_open_sessions(self, timeout: float = 5) -> None:
        """Waits, since a server closes a session just after its client has the answer."""
        with self._changed:
            if not self._opened:
                raise AssertionError("No session was observed, so this shows nothing.")
            if not self._changed.wait_for(lambda: self._open == 0, timeout):
                raise AssertionError(f"{self._open} sessions are still open.")


def _assert_absent(values: Sequence[str], received: Sequence[object], who: str) -> None:
    for number, item in enumerate(received, 1):
        seen = "\0".join(_texts(item))
        for place, value in enumerate(values, 1):
            if value in seen:
                raise AssertionError(f"{who} saw value {place} of {len(values)} in call {number}.")


class ScriptedModel:
    """Answers each request with the next turn. Like a real model, it can use only the tokens that it was sent.

    A turn is a text, tool calls, a `Turn`, or a function from the request to one of those.
    """

    def __init__(self, *turns: Script | Callable[[Any], Script], probe: Probe | None = None) -> None:
        self.probe = probe or Probe()
        self._turns = deque(turns)

    def then(self, *turns: Script | Callable[[Any], Script]) -> None:
        self._turns += turns

    def __call__(self, request: object) -> Turn:
        self.probe.model_requests.append(request)
        if not self._turns:
            raise AssertionError("The model was called after the end of its script.")
        script = self._turns.popleft()
        turn = script(request) if callable(script) else script
        if isinstance(turn, str):
            turn = Turn(turn)
        elif not isinstance(turn, Turn):
            turn = Turn(calls=[turn] if isinstance(turn, ToolCall) else turn)

        def filled(tree: object) -> Any:
            return map_tree(
                tree, lambda _, leaf: fill(leaf, request) if isinstance(leaf, str) else leaf, 1000
            )

        calls = [ToolCall(call.name, filled(call.arguments), call.id) for call in turn.calls]
        return Turn(filled(turn.text), calls, filled(turn.reasoning))
