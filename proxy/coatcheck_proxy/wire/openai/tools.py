"""Tool lists and tool choices, as chat and Responses spell them."""

import re
from typing import Any

from coatcheck_proxy.codec import Json
from coatcheck_proxy.wire.parts import Parts, Text, Tool
from coatcheck_proxy.wire.rules import (
    Rule,
    address,
    credentials,
    each,
    fields,
    keep,
    kept,
    label,
    media,
    objects,
    opaque,
    text,
    walk,
    wrong_shape,
)

_VERSION = re.compile(r"(?:_use)?(?:_preview)?(?:_\d{4}_?\d\d_?\d\d)?$")
_NAMED = ("function", "custom", "namespace")
_MODES = ("auto", "none", "required", "any")
_REFERENCE = {"type": keep, **kept("name namespace server_label", label)}


def _tool_names(parts: Parts, holder: Any, key: Any) -> None:
    """A token in a name's place would take that tool off its list, such as the one that needs approval."""
    if isinstance(holder[key], dict):
        walk(parts, holder[key], kept("always never tool_names", _tool_names))
    else:
        each(label)(parts, holder, key)


CONTAINER = fields(
    {
        **kept("type container_id file_ids memory_limit"),
        "network_policy": fields({"type": keep, "domain_secrets": each(fields({"value": credentials}))}),
        "skills": each(fields({**kept("type skill_id version"), "source": media})),
    }
)


def _container(parts: Parts, holder: Any, key: Any) -> None:
    (keep if isinstance(holder[key], str) else CONTAINER)(parts, holder, key)


_HOSTED: dict[str, Rule] = {
    **kept("type connector_id tunnel_id vector_store_ids model allowed_callers execution"),
    **kept("container environment", _container),
    **kept("authorization headers", credentials),
    **kept("allowed_tools require_approval", _tool_names),
    "server_label": label,
    "server_url": address,
    "input_image_mask": media,
}


class _Definition(Text):
    """Calls and policies go by a tool's name, so it stays even if an analyzer takes it for a person's."""

    __slots__ = ("nested",)
    nested: bool

    def write(self, text: str) -> None:
        holder, key = self.slots[0]
        name = _inner(holder[key], self.nested)["name"]
        super().write(text)
        _inner(holder[key], self.nested)["name"] = name


def hosted_name(kind: str) -> str:
    """`web_search_preview_2025_03_11` and `web_search` are one tool."""
    return _VERSION.sub("", kind, count=1)


def _inner(tool: Json, nested: bool) -> Json:
    """Chat puts a tool's fields under its type."""
    inner = tool.get(str(tool.get("type", "function"))) if nested else None
    return inner if isinstance(inner, dict) else tool


def name_of(tool: Json, *, nested: bool, namespace: str = "") -> str:
    kind = tool.get("type", "function")
    name = kind
    if kind in _NAMED:
        name = _inner(tool, nested).get("name")
    elif kind == "mcp":
        # The caller chooses the label, which must not borrow the policy of a function.
        name, namespace = tool.get("server_label"), "mcp"
    if not (name and isinstance(name, str)):
        raise wrong_shape("tools", "a list of objects, each with its type and name")
    if kind not in (*_NAMED, "mcp"):
        return hosted_name(name)
    return f"{namespace}.{name}" if namespace else name


def read_tools(parts: Parts, holder: Json, key: str, *, nested: bool, namespace: str = "") -> None:
    """Takes out the tools that the caller may not use, and notes the rest."""
    remaining: list[Json] = []
    for tool in objects(holder, key):
        remaining.append(tool)
        if not _read_tool(parts, remaining, len(remaining) - 1, nested=nested, namespace=namespace):
            remaining.pop()
    if holder.get(key) is not None:
        holder[key] = remaining
    parts.begin("")


def _read_tool(parts: Parts, holder: Any, key: Any, *, nested: bool, namespace: str = "") -> bool:
    """False if it must be taken out."""
    assert parts.allows is not None
    tool = holder[key]
    name = name_of(tool, nested=nested, namespace=namespace)
    kind = tool.get("type", "function")
    if kind == "namespace":
        read_tools(parts, tool, "tools", nested=nested, namespace=name)
        if not tool.get("tools"):
            return False
    else:
        allowed = parts.allows(name)
        _note_meanings(parts, name, allowed=allowed)
        if not allowed:
            parts.removed.append(name)
            return False
    parts.begin("tool_definition")
    if kind == "namespace":
        walk(parts, tool, {"type": keep, "name": label, "description": text, "tools": opaque})
    elif kind in _NAMED:
        parts.labels.append(name)
        definition = _Definition(holder, key, parts.role, parts.message)
        definition.nested = nested
        parts.texts.append(definition)
        parts.tools.append(Tool(name, _inner(tool, nested).get("parameters"), definition))
    else:
        parts.tools.append(Tool(name))
        walk(parts, tool, _HOSTED)
    return True


def read_tool_changes(parts: Parts, holder: Any, key: Any) -> None:
    """A `configuration_update` lists definitions, and references to tools that were defined elsewhere."""
    changes = holder[key]
    if not isinstance(changes, dict):
        raise wrong_shape(key, "an object")
    for name in ("add", "replace"):
        if entries := objects(changes, name):
            changes[name] = [entry for entry in entries if _read_change(parts, entry)]
    parts.begin("")
    walk(parts, changes, {**kept("add replace", opaque), "remove": each(fields(_REFERENCE))})


def _read_change(parts: Parts, entry: Json) -> bool:
    if isinstance(entry.get("definition"), dict) and entry.get("reference") is None:
        allowed = _read_tool(parts, entry, "definition", nested=False)
    elif isinstance(entry.get("reference"), dict) and entry.get("definition") is None:
        allowed = _allows(parts, entry["reference"], nested=False)
    else:
        raise wrong_shape("tools", "a list of objects, each with a `definition` or a `reference`")
    if allowed:
        walk(parts, entry, {"definition": opaque, "reference": fields(_REFERENCE)})
    return allowed


def _note_meanings(parts: Parts, name: str, *, allowed: bool) -> None:
    """A reference may leave out a tool's namespace, or name only that. Of several, an allowed one counts."""
    parts.meanings[name] = name
    namespace, _, short = name.rpartition(".")
    for reference in (f".{short}", f"{namespace}.") if namespace else ():
        if allowed or reference not in parts.meanings:
            parts.meanings[reference] = name


def _meant(parts: Parts, reference: Json, *, nested: bool) -> str:
    name = name_of(reference, nested=nested, namespace=str(reference.get("namespace") or ""))
    if reference.get("type") == "namespace":
        return parts.meanings.get(f"{name}.", name)
    return parts.meanings.get(name) or parts.meanings.get(f".{name}", name)


def _allows(parts: Parts, reference: Json, *, nested: bool) -> bool:
    assert parts.allows is not None
    return parts.allows(_meant(parts, reference, nested=nested))


def read_choice(parts: Parts, body: Json, key: str, *, nested: bool) -> None:
    """Notes a forced tool, and narrows `allowed_tools` as the tool list was narrowed."""
    choice = body.get(key)
    if not isinstance(choice, dict):
        if choice is not None and choice not in _MODES:
            text(parts, body, key)
        return
    if choice.get("type") != "allowed_tools":
        if not _allows(parts, choice, nested=nested):
            parts.forced.append(_meant(parts, choice, nested=nested))
            parts.labels += parts.forced
        return _walk_both(parts, choice, _REFERENCE, nested=nested)
    allowed = _inner(choice, nested)
    listed = objects(allowed, "tools")
    allowed["tools"] = [tool for tool in listed if _allows(parts, tool, nested=nested)]
    if listed and not allowed["tools"]:
        if allowed.get("mode") == "required":
            parts.forced += (_meant(parts, tool, nested=nested) for tool in listed)
            parts.labels += parts.forced
        # Without the choice, the model could call tools that the application had ruled out.
        body[key] = "none"
        return
    for tool in allowed["tools"]:
        _walk_both(parts, tool, _REFERENCE, nested=nested)
    _walk_both(parts, choice, {**kept("type mode"), "tools": opaque}, nested=nested)


def _walk_both(parts: Parts, outer: Json, rules: dict[str, Rule], *, nested: bool) -> None:
    inner = _inner(outer, nested)
    walk(parts, inner, rules)
    if inner is not outer:
        walk(parts, outer, {"type": keep, outer.get("type", "function"): opaque})


def drop_if_empty(parts: Parts, body: Json, key: str, *settings: str) -> None:
    """Providers refuse an empty tool list, and tool settings without a list."""
    if parts.removed and body.get(key) == []:
        for name in (key, *settings):
            body.pop(name, None)
