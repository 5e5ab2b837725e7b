"""The callback's request: `tool_use` blocks, exactly as they were received."""

from coatcheck_proxy.codec import Json, dumps
from coatcheck_proxy.wire.base import ToolRequest
from coatcheck_proxy.wire.rules import wrong_shape


def read_tool_use(block: Json) -> ToolRequest:
    call_id, toolset, arguments = block.get("id"), block.get("toolset_name"), block.get("input")
    name = toolset or block.get("name")
    if not (isinstance(call_id, str) and isinstance(name, str) and isinstance(arguments, dict)):
        raise wrong_shape("tool_calls", "a list of `tool_use` blocks, each with its id, name and input")
    result = {"type": "tool_result", "tool_use_id": call_id} | ({"toolset_name": toolset} if toolset else {})
    return ToolRequest(call_id, name, dumps(arguments), True, result, "content", "is_error")
