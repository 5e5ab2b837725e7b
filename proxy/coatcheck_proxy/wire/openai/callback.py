"""The callback's request: chat's tool calls or the Responses API's items, exactly as they were received."""

from typing import NamedTuple

from coatcheck.errors import InvalidInputError
from coatcheck_proxy.codec import Json, decode_object, dumps
from coatcheck_proxy.wire.rules import objects, wrong_shape

_ITEMS = ("function_call", "custom_tool_call")


class Requested(NamedTuple):
    id: str
    name: str
    arguments: str
    is_json: bool
    kind: str

    def result(self) -> tuple[Json, str]:
        """The message or item that answers it, and the key for its text."""
        if self.kind in _ITEMS:
            return {"type": f"{self.kind}_output", "call_id": self.id}, "output"
        return {"role": "tool", "tool_call_id": self.id}, "content"

    def __repr__(self) -> str:
        return "Requested()"


def read_tool_calls(body: Json, nesting: int) -> list[Requested]:
    calls = [_read(entry, nesting) for entry in objects(body, "tool_calls")]
    if not calls:
        raise wrong_shape("tool_calls", "a list of at least one call")
    return calls


def _read(entry: Json, nesting: int) -> Requested:
    kind = str(entry.get("type") or "function")
    inner, call_id = (entry, entry.get("call_id")) if kind in _ITEMS else (entry.get(kind), entry.get("id"))
    is_json = kind.startswith("function")
    if isinstance(inner, dict):
        name, arguments = inner.get("name"), inner.get("arguments" if is_json else "input")
        if isinstance(arguments, dict):
            arguments = dumps(arguments)
        if isinstance(call_id, str) and isinstance(name, str) and isinstance(arguments, str):
            if is_json and arguments:
                try:
                    decode_object(arguments.encode(errors="surrogatepass"), nesting)
                except ValueError:
                    raise InvalidInputError("A call's `arguments` must be a JSON object.") from None
            name = f"{inner['namespace']}.{name}" if inner.get("namespace") else name
            return Requested(call_id, name, arguments, is_json, kind)
    raise wrong_shape(
        "tool_calls", "a list of function or custom calls, each with its id, name and arguments"
    )
