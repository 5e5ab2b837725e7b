"""Puts originals into a tool's arguments, which stay valid JSON whatever the values hold."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from coatcheck.text.edits import Edit, apply_edits
from coatcheck.text.json_leaves import DEFAULT_NESTING, escape, leaves
from coatcheck.tokens.shape import START, Original, find_tokens

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


def tokens_in(
    arguments: str, originals: Mapping[str, Original], nesting: int = DEFAULT_NESTING
) -> list[Original]:
    """The originals, of those given by suffix, whose tokens stand in the arguments."""
    if not originals:
        return []
    found = (o for leaf in leaves(arguments, "", nesting) for _, _, o in find_tokens(leaf.text, originals))
    return list(dict.fromkeys(found))


def disclose(
    arguments: str,
    originals: Mapping[str, Original],
    schema: object = None,
    *,
    is_json: bool = True,
    nesting: int = DEFAULT_NESTING,
) -> str:
    """Restores the given originals, by suffix, and changes nothing else. Custom tools take any text."""
    edits: dict[int, Edit] = {}
    numbers: dict[int, Original] = {}
    for leaf in leaves(arguments, "", nesting) if originals else ():
        for start, end, original in find_tokens(leaf.text, originals):
            at = leaf.source_offset(start)
            value = original.after(leaf.text[start - 1] if start else START)
            # Broken JSON is escaped too, so that a value can never add structure to it.
            edits[at] = at, leaf.source_offset(end), escape(value, max(leaf.depth, is_json))
            alone = leaf.depth == 1 and not leaf.is_key and end - start == len(leaf.text)
            if alone and _NUMBER.fullmatch(original.value):
                numbers[at] = original
    if numbers and schema:
        # A marker in each place ties the parsed tree to the text.
        marked = {f"{original.token}@{at}": (at, original) for at, original in numbers.items()}
        marks = [(at, edits[at][1], mark) for mark, (at, _) in marked.items()]
        tree = json.loads(apply_edits(arguments, marks), parse_int=len, parse_float=len)
        for at in _numeric_places(tree, marked, schema):
            edits[at] = at - 1, edits[at][1] + 1, numbers[at].value
    return apply_edits(arguments, list(edits.values()))


def _numeric_places(tree: object, marked: Mapping[str, tuple[int, Original]], schema: object) -> set[int]:
    """The offsets of the markers that stand where the schema asks for a number."""

    def walk(node: object, schemas: list[object]) -> Iterator[int]:
        options = _alternatives(schemas, schema)
        if isinstance(node, dict):
            for key, value in node.items():
                named = [s["properties"].get(key) for s in options if isinstance(s.get("properties"), dict)]
                yield from walk(
                    value, [*filter(None, named)] or [s.get("additionalProperties") for s in options]
                )
        elif isinstance(node, list):
            for index, item in enumerate(node):
                placed = [
                    s["prefixItems"][index:][:1] for s in options if isinstance(s.get("prefixItems"), list)
                ]
                yield from walk(item, [s for one in placed for s in one] or [s.get("items") for s in options])
        elif isinstance(node, str) and node in marked:
            at, original = marked[node]
            kinds = [
                k
                for s in options
                for k in (s["type"] if isinstance(s.get("type"), list) else [s.get("type")])
            ]
            if ("number" in kinds or "integer" in kinds) and (original.number or "string" not in kinds):
                yield at

    return set(walk(tree, [schema]))


def _alternatives(schemas: list[object], root: object) -> list[dict[str, Any]]:
    """The schemas, with those that they reach through `$ref`, `anyOf`, `oneOf` and `allOf`."""
    found: dict[int, dict[str, Any]] = {}
    waiting = list(schemas)
    while waiting:
        schema = waiting.pop()
        if not isinstance(schema, dict) or id(schema) in found:
            continue
        found[id(schema)] = schema
        for keyword in ("anyOf", "oneOf", "allOf"):
            if isinstance(schema.get(keyword), list):
                waiting += schema[keyword]
        if isinstance(reference := schema.get("$ref"), str):
            target = root
            for step in reference.split("/")[1:]:
                target = target.get(step) if isinstance(target, dict) else None
            waiting.append(target)
    return list(found.values())
