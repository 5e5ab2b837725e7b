"""Puts one choice's streamed tool calls together, however a server cuts and numbers them."""

from coatcheck_proxy.codec import Json, dumps
from coatcheck_proxy.wire.rules import objects

# Mistral's spelling, in a fragment that continues a call.
_NO_ID = (None, "", "null")


class StreamedCalls:
    def __init__(self) -> None:
        self._calls: list[Json] = []
        self._by_index: dict[int, Json] = {}
        self._by_id: dict[str, Json] = {}
        self._legacy: Json = {}

    def add(self, delta: Json) -> None:
        for fragment in objects(delta, "tool_calls"):
            index = fragment.pop("index", None)
            call = self._continued(fragment, index)
            if call is None:
                call = {}
                self._calls.append(call)
            if type(index) is int:
                self._by_index[index] = call
            if call.get("id") in _NO_ID and fragment.get("id") not in _NO_ID:
                call["id"] = fragment["id"]
                self._by_id[str(call["id"])] = call
            _join(call, fragment)
        if isinstance(delta.get("function_call"), dict):
            _join(self._legacy, delta["function_call"])

    def _continued(self, fragment: Json, index: object) -> Json | None:
        """Gemini and Mistral leave out the index, and some servers give every call the same one."""
        call = self._by_index.get(index) if type(index) is int else next(reversed(self._calls), None)
        if call is None:
            return None
        if fragment.get("id") not in _NO_ID:
            return (
                call if call.get("id") in (*_NO_ID, fragment["id"]) else self._by_id.get(str(fragment["id"]))
            )
        return None if index is None and _name(fragment) and _name(call) else call

    def deltas(self) -> list[Json]:
        """One for each whole call."""
        deltas: list[Json] = [
            {"tool_calls": [_settled(call) | {"index": n}]} for n, call in enumerate(self._calls)
        ]
        if self._legacy:
            deltas.append({"function_call": _settled(self._legacy)})
        return deltas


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
    settled = dict(call)
    for key, value in call.items():
        if isinstance(value, _Pieces):
            settled[key] = "".join(value)
        elif isinstance(value, dict):
            settled[key] = _settled(value)
    return settled
