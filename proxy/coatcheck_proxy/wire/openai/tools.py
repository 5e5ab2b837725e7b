"""The text in tools' definitions and choices, and in their calls."""

from dataclasses import dataclass
from typing import Any

from coatcheck_proxy.codec import Json, dumps
from coatcheck_proxy.wire.openai.fields import MODEL, media
from coatcheck_proxy.wire.openai.tool_lists import NAMED, inner_of, name_of
from coatcheck_proxy.wire.parts import Call, Text, Tool
from coatcheck_proxy.wire.rules import (
    address,
    credentials,
    each,
    fields,
    identifier,
    identifiers,
    label,
    number,
    objects,
    read_elsewhere,
    same_rule,
    schema,
    search_filter,
    text,
)
from coatcheck_proxy.wire.walker import ReplyWalker, RequestWalker, Rule

_MODES = ("auto", "none", "required", "any")
_REFERENCE: dict[str, Rule] = {"type": identifier, **same_rule("name namespace server_label", label)}


def _tool_names(walker: RequestWalker, holder: Any, key: Any) -> None:
    """A token in a name's place would take that tool off its list, such as the one that needs approval."""
    if isinstance(holder[key], dict):
        walker.walk(holder[key], same_rule("always never tool_names", _tool_names))
    else:
        each(label)(walker, holder, key)


CONTAINER = fields(
    {
        **identifiers("type container_id file_ids memory_limit"),
        "network_policy": fields(
            {"type": identifier, "domain_secrets": each(fields({"value": credentials}))}
        ),
        "skills": each(fields({**identifiers("type skill_id version"), "source": media})),
    }
)


def _container(walker: RequestWalker, holder: Any, key: Any) -> None:
    (identifier if isinstance(holder[key], str) else CONTAINER)(walker, holder, key)


_HOSTED: dict[str, Rule] = {
    **MODEL,
    **identifiers("type connector_id tunnel_id vector_store_ids allowed_callers execution"),
    **same_rule("container environment", _container),
    **same_rule("authorization headers", credentials),
    **same_rule("allowed_tools require_approval", _tool_names),
    **same_rule("display_width display_height max_num_results", number),
    "server_label": label,
    "server_url": address,
    "input_image_mask": media,
    "filters": search_filter,
    "parameters": schema,
}


@dataclass(eq=False, repr=False, slots=True)
class _Definition(Text):
    """Calls and policies go by a tool's name, so it stays even if an analyzer takes it for a person's."""

    nested: bool = False

    def write(self, text: str) -> None:
        holder, key = self.slots[0]
        name = inner_of(holder[key], self.nested)["name"]
        Text.write(self, text)
        inner_of(holder[key], self.nested)["name"] = name


def read_tools(walker: RequestWalker, holder: Json, key: str, *, nested: bool, namespace: str = "") -> None:
    tools = objects(holder, key)
    for index in range(len(tools)):
        _read_tool(walker, tools, index, nested=nested, namespace=namespace)
    walker.begin("")


def _read_tool(walker: RequestWalker, holder: Any, key: Any, *, nested: bool, namespace: str = "") -> None:
    tool = holder[key]
    name, kind = name_of(tool, nested=nested, namespace=namespace), tool.get("type", "function")
    if kind == "namespace":
        read_tools(walker, tool, "tools", nested=nested, namespace=name)
    walker.begin("tool_definition")
    if kind == "namespace":
        walker.walk(tool, {"type": identifier, "name": label, "description": text, "tools": read_elsewhere})
    elif kind in NAMED:
        walker.label(name)
        definition = _Definition(
            dumps(tool), [(holder, key)], walker.message, tree=True, is_schema=True, nested=nested
        )
        walker.parts.texts.append(definition)
        walker.parts.tools.append(Tool(name, inner_of(tool, nested).get("parameters"), definition))
    else:
        walker.parts.tools.append(Tool(name))
        walker.walk(tool, _HOSTED)


def read_changes(walker: RequestWalker, holder: Any, key: Any) -> None:
    changes = holder[key]
    for entry in (*objects(changes, "add"), *objects(changes, "replace")):
        if entry.get("definition") is not None:
            _read_tool(walker, entry, "definition", nested=False)
        walker.walk(entry, {"definition": read_elsewhere, "reference": fields(_REFERENCE)})
    walker.begin("")
    walker.walk(changes, {**same_rule("add replace", read_elsewhere), "remove": each(fields(_REFERENCE))})


def read_choice(walker: RequestWalker, body: Json, key: str, *, nested: bool) -> None:
    choice = body.get(key)
    if not isinstance(choice, dict):
        if choice is not None and choice not in _MODES:
            text(walker, body, key)
    elif choice.get("type") == "allowed_tools":
        for tool in objects(inner_of(choice, nested), "tools"):
            _walk_both(walker, tool, _REFERENCE, nested=nested)
        _walk_both(walker, choice, {**identifiers("type mode"), "tools": read_elsewhere}, nested=nested)
    else:
        _walk_both(walker, choice, _REFERENCE, nested=nested)


def _walk_both(walker: RequestWalker, outer: Json, rules: dict[str, Rule], *, nested: bool) -> None:
    inner = inner_of(outer, nested)
    walker.walk(inner, rules)
    if inner is not outer:
        walker.walk(outer, {"type": identifier, outer.get("type", "function"): read_elsewhere})


def read_arguments(walker: ReplyWalker, call: Call, holder: Json, key: str) -> None:
    """A function's `arguments` are JSON, and a custom tool's `input` is any text."""
    if holder.get(key) is None:
        holder[key] = ""
    call.arguments = walker.add(holder, key)
    call.arguments.is_json = key == "arguments"
