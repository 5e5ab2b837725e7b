"""Where chat and Responses name tools: lists, namespaces, changes and choices."""

import re

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.rules import objects, wrong_shape
from coatcheck_proxy.wire.toolset import Toolset, full_name

NAMED = ("function", "custom", "namespace")

_VERSION = re.compile(r"(?:_use)?(?:_preview)?(?:_\d{4}_?\d\d_?\d\d)?$")


def hosted_name(kind: str) -> str:
    """`web_search_preview_2025_03_11` and `web_search` are one tool."""
    return _VERSION.sub("", kind, count=1)


def inner_of(tool: Json, nested: bool) -> Json:
    """Chat's `tools` and `tool_choice` are `nested`: they put a tool's fields under its type."""
    inner = tool.get(str(tool.get("type", "function"))) if nested else tool
    return inner if isinstance(inner, dict) else tool


def name_of(tool: Json, *, nested: bool, namespace: object = "") -> str:
    kind = tool.get("type", "function")
    name = kind
    if kind in NAMED:
        name = inner_of(tool, nested).get("name")
    elif kind == "mcp":
        # The caller chooses the label, which must not borrow the policy of a function.
        name, namespace = tool.get("server_label"), "mcp"
    if not (name and isinstance(name, str)):
        raise wrong_shape("tools", "a list of objects, each with its type and name")
    return full_name(name, namespace) if kind in (*NAMED, "mcp") else hosted_name(name)


def list_tools(toolset: Toolset, holder: Json, key: str, *, nested: bool, namespace: str = "") -> None:
    tools = objects(holder, key)
    for tool in tools:
        _list_tool(toolset, tool, tools, tool, nested=nested, namespace=namespace)


def _list_tool(
    toolset: Toolset, tool: Json, holder: list[Json], item: Json, *, nested: bool, namespace: str = ""
) -> None:
    name = name_of(tool, nested=nested, namespace=namespace)
    if tool.get("type") != "namespace":
        toolset.offer(name, holder, item)
        return
    list_tools(toolset, tool, "tools", nested=nested, namespace=name)
    toolset.group(name, holder, item)


def list_changes(toolset: Toolset, changes: object) -> None:
    """A `configuration_update` lists definitions, and references to tools that were defined elsewhere."""
    if not isinstance(changes, dict):
        raise wrong_shape("tools", "an object")
    for entries in (objects(changes, "add"), objects(changes, "replace")):
        for entry in entries:
            definition, reference = entry.get("definition"), entry.get("reference")
            if isinstance(definition, dict) and reference is None:
                _list_tool(toolset, definition, entries, entry, nested=False)
            elif isinstance(reference, dict) and definition is None:
                toolset.refer(_reference(reference, nested=False), entries, entry)
            else:
                raise wrong_shape("tools", "a list of objects, each with a `definition` or a `reference`")


def _reference(reference: Json, *, nested: bool) -> str:
    name = name_of(reference, nested=nested, namespace=reference.get("namespace"))
    return f"{name}." if reference.get("type") == "namespace" else name


def list_choice(toolset: Toolset, body: Json, key: str, *, nested: bool) -> None:
    choice = body.get(key)
    if not isinstance(choice, dict):
        return
    if choice.get("type") != "allowed_tools":
        toolset.require([_reference(choice, nested=nested)])
        return
    allowed = inner_of(choice, nested)
    listed = objects(allowed, "tools")
    references = [_reference(tool, nested=nested) for tool in listed]
    for reference, tool in zip(references, listed, strict=True):
        toolset.refer(reference, listed, tool)
    if references and allowed.get("mode") == "required":
        toolset.require(references)

    def rule_out_all() -> None:
        # Without the choice, the model could call tools that the application had ruled out.
        if references and not listed:
            body[key] = "none"

    toolset.mend(rule_out_all)


def drop_if_empty(body: Json, key: str, *settings: str) -> None:
    """Providers refuse an empty tool list, and tool settings without a list."""
    if body.get(key) == []:
        for name in (key, *settings):
            body.pop(name, None)
