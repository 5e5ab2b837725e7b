"""The callback's request: chat's tool calls or the Responses API's items, exactly as they were received."""

from coatcheck.errors import InvalidInputError
from coatcheck_proxy.codec import Json, decode_object, dumps
from coatcheck_proxy.wire.base import ToolRequest
from coatcheck_proxy.wire.rules import wrong_shape
from coatcheck_proxy.wire.toolset import full_name

_ITEMS = ("function_call", "custom_tool_call")


def read_tool_request(entry: Json, nesting: int) -> ToolRequest:
    kind = str(entry.get("type") or "function")
    inner, call_id = (entry, entry.get("call_id")) if kind in _ITEMS else (entry.get(kind), entry.get("id"))
    if not isinstance(inner, dict):
        inner = {}
    is_json = kind.startswith("function")
    name, arguments = inner.get("name"), inner.get("arguments" if is_json else "input")
    if isinstance(arguments, dict):
        arguments = dumps(arguments)
    if not (isinstance(call_id, str) and isinstance(name, str) and isinstance(arguments, str)):
        raise wrong_shape(
            "tool_calls", "a list of function or custom calls, each with its id, name and arguments"
        )
    if is_json and arguments:
        try:
            decode_object(arguments.encode(errors="surrogatepass"), nesting)
        except ValueError:
            raise InvalidInputError("A call's `arguments` must be a JSON object.") from None
    name = full_name(name, inner.get("namespace"))
    if kind in _ITEMS:
        return ToolRequest(
            call_id, name, arguments, is_json, {"type": f"{kind}_output", "call_id": call_id}, "output"
        )
    return ToolRequest(
        call_id, name, arguments, is_json, {"role": "tool", "tool_call_id": call_id}, "content"
    )
