"""Where a Messages request names tools: its list, its MCP servers, its choice, and blocks inside messages."""

from collections.abc import Iterator

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.openai.tool_lists import hosted_name
from coatcheck_proxy.wire.rules import objects, wrong_shape
from coatcheck_proxy.wire.toolset import Toolset, full_name

_AT_PROVIDER = ("web_search", "web_fetch", "code_execution", "tool_search_tool", "advisor")


def is_custom(tool: Json) -> bool:
    return tool.get("type") in (None, "custom")


def name_of(tool: Json) -> str:
    """The name that policies know it by. A tool that the provider runs cannot borrow another's."""
    if tool.get("type") == "mcp_toolset":
        return server_name(tool, "mcp_server_name")
    kind = "" if is_custom(tool) else hosted_name(_name(tool, "type"))
    if kind.startswith(_AT_PROVIDER) or (kind and tool.get("name") is None):
        return kind.removesuffix("_toolset")
    return _name(tool, "name")


def server_name(holder: Json, key: str) -> str:
    return full_name(_name(holder, key), "mcp")


def _name(holder: Json, key: str) -> str:
    name = holder.get(key)
    if not (name and isinstance(name, str)):
        raise wrong_shape(key, "a string wherever a tool is named")
    return name


def list_tools(body: Json, toolset: Toolset) -> None:
    servers, tools = objects(body, "mcp_servers"), objects(body, "tools")
    for server in servers:
        toolset.offer(server_name(server, "name"), servers, server)
    for tool in tools:
        _list_tool(toolset, tool, tools, tool)
    _keep_cache_markers(toolset, tools)
    choice = body.get("tool_choice")
    if isinstance(choice, dict) and choice.get("type") == "tool":
        toolset.require([_name(choice, "name")])
    for message in objects(body, "messages"):
        _list_blocks(toolset, message.get("content"))
    toolset.mend(lambda: _drop_what_is_empty(body))


def _list_tool(toolset: Toolset, tool: Json, holder: list[Json], item: Json) -> None:
    (toolset.refer if tool.get("type") == "mcp_toolset" else toolset.offer)(name_of(tool), holder, item)
    sources = tool.get("url_sources")
    if isinstance(sources, dict):
        for source in sources.values():
            references = objects(source, "tools") if isinstance(source, dict) else []
            for reference in references:
                toolset.refer(_name(reference, "name"), references, reference)


def _list_blocks(toolset: Toolset, blocks: object) -> None:
    if not isinstance(blocks, list):
        return
    names_tools = False
    for block in blocks:
        kind = block.get("type") if isinstance(block, dict) else "text"
        if kind == "tool_result":
            _list_blocks(toolset, block.get("content"))
        elif kind == "compaction":
            _list_blocks(toolset, block.get("tool_changes"))
        elif kind == "tool_search_tool_result" and isinstance(block.get("content"), dict):
            _list_blocks(toolset, block["content"].get("tool_references"))
        elif kind in ("tool_addition", "tool_removal", "tool_reference", "mcp_tool_listing"):
            _list_block(toolset, blocks, block)
            names_tools = True
    if names_tools:
        _keep_cache_markers(toolset, [block for block in blocks if isinstance(block, dict)], blocks)


def _list_block(toolset: Toolset, blocks: list[Json], block: Json) -> None:
    tool = block.get("tool")
    if block["type"] == "tool_reference":
        toolset.refer(_name(block, "tool_name"), blocks, block)
    elif block["type"] == "mcp_tool_listing":
        toolset.refer(server_name(block, "mcp_server_name"), blocks, block)
    elif not isinstance(tool, dict):
        raise wrong_shape("tool", "an object")
    elif isinstance(tool.get("definition"), dict):
        _list_tool(toolset, tool["definition"], blocks, block)
    elif "server_name" in tool:
        toolset.refer(server_name(tool, "server_name"), blocks, block)
    else:
        toolset.refer(_name(tool, "name"), blocks, block)


def _keep_cache_markers(toolset: Toolset, items: list[Json], holder: list[Json] | None = None) -> None:
    """The marker of an item that is taken out goes to the one before it, or nothing would be cached."""
    before = list(items)

    def move() -> None:
        kept = {id(item) for item in (items if holder is None else holder)}
        last = None
        for item in before:
            if id(item) in kept:
                # The provider refuses a marker on these.
                if not (item.get("defer_loading") or "thinking" in str(item.get("type"))):
                    last = item
            elif last is not None and item.get("cache_control") and not last.get("cache_control"):
                last["cache_control"] = item["cache_control"]

    toolset.mend(move)


def _drop_what_is_empty(body: Json) -> None:
    """The provider refuses empty lists and messages, and a choice among no tools."""
    for key in ("tools", "mcp_servers"):
        if body.get(key) == []:
            del body[key]
    drop_empty_messages(body)
    if not (body.get("tools") or any(block.get("type") == "tool_addition" for block in blocks_of(body))):
        body.pop("tool_choice", None)


def drop_empty_messages(body: Json) -> None:
    body["messages"] = [
        message
        for message in objects(body, "messages")
        if message.get("content") != [] or message.get("output_config")
    ]


def blocks_of(body: Json) -> Iterator[Json]:
    """The outermost blocks of all messages."""
    for message in objects(body, "messages"):
        if isinstance(message.get("content"), list):
            yield from (block for block in message["content"] if isinstance(block, dict))
