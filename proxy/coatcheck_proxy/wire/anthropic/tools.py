"""The text in the definitions of tools and MCP servers."""

from dataclasses import dataclass
from typing import Any

from coatcheck_proxy.codec import dumps, loads
from coatcheck_proxy.wire.anthropic.tool_lists import is_custom, name_of
from coatcheck_proxy.wire.openai.fields import CACHE_MARKER, MODEL
from coatcheck_proxy.wire.parts import Text, Tool
from coatcheck_proxy.wire.rules import (
    address,
    credentials,
    each,
    fields,
    identifier,
    identifiers,
    label,
    number,
    same_rule,
    schema,
    search_filter,
    text,
)
from coatcheck_proxy.wire.walker import RequestWalker, Rule

REFERENCE: dict[str, Rule] = {"type": identifier, **same_rule("name server_name", label)}


def _by_name(inner: Rule) -> Rule:
    """An object whose keys are names that must stay."""

    def rule(walker: RequestWalker, holder: Any, key: Any) -> None:
        if not isinstance(holder[key], dict):
            text(walker, holder, key)
            return
        for name in holder[key]:
            walker.label(name)
            inner(walker, holder[key], name)

    return rule


_BUILT_IN: dict[str, Rule] = {
    **MODEL,
    **identifiers("type allowed_callers response_inclusion"),
    **same_rule("name mcp_server_name", label),
    **same_rule("cache_control caching", CACHE_MARKER),
    **same_rule("display_width_px display_height_px display_number max_characters max_uses", number),
    **same_rule("max_content_tokens max_tokens max_wait_seconds", number),
    **same_rule("allowed_domains blocked_domains", search_filter),
    **same_rule("citations default_config", fields({})),
    "configs": _by_name(fields({})),
    "url_sources": _by_name(fields({"type": identifier, "tools": each(fields(REFERENCE))})),
    "tools": schema,
}
_SERVER: dict[str, Rule] = {
    "type": identifier,
    "name": label,
    "url": address,
    "authorization_token": credentials,
    "tool_configuration": fields({"allowed_tools": each(label)}),
}


@dataclass(eq=False, repr=False, slots=True)
class _Definition(Text):
    """A tool without its cache marker, which moves between turns. It keeps its name, which calls go by."""

    def write(self, text: str) -> None:
        holder, key = self.slots[0]
        tool = holder[key]
        self.text = text
        holder[key] = loads(text) | {name: tool[name] for name in ("name", "cache_control") if name in tool}


def read_tool(walker: RequestWalker, holder: Any, key: Any) -> None:
    tool = holder[key]
    if not isinstance(tool, dict):
        text(walker, holder, key)
        return
    name = name_of(tool)
    walker.begin("tool_definition")
    if not is_custom(tool):
        walker.parts.tools.append(Tool(name))
        walker.walk(tool, _BUILT_IN)
        return
    if "cache_control" in tool:
        CACHE_MARKER(walker, tool, "cache_control")
        tool = {field: value for field, value in tool.items() if field != "cache_control"}
    walker.label(name)
    definition = _Definition(dumps(tool), [(holder, key)], walker.message, tree=True, is_schema=True)
    walker.parts.texts.append(definition)
    walker.parts.tools.append(Tool(name, tool.get("input_schema"), definition))


def read_server(walker: RequestWalker, holder: Any, key: Any) -> None:
    walker.begin("tool_definition")
    walker.parts.tools.append(Tool(f"mcp.{holder[key]['name']}"))
    walker.walk(holder[key], _SERVER)
