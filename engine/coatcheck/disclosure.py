"""Puts originals into a tool's arguments, which stay valid JSON whatever the values hold."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from coatcheck.text.edits import apply_edits
from coatcheck.text.json_leaves import DEFAULT_NESTING, escape, leaves
from coatcheck.tokens.restorer import Restorable, Restored, Restorer
from coatcheck.tokens.shape import Original

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")


def disclose(
    arguments: str,
    originals: Mapping[str, Original],
    schema: object = None,
    *,
    is_json: bool = True,
    nesting: int = DEFAULT_NESTING,
) -> str:
    """Restores the given originals, by suffix, and changes nothing else. Custom tools take any text."""
    edits = restore_document(arguments, Restorable(originals), schema, is_json=is_json, nesting=nesting)
    return apply_edits(arguments, [restored.edit for restored in edits])


def restore_document(
    text: str, restorable: Restorable, schema: object = None, *, is_json: bool, nesting: int
) -> list[Restored]:
    """The edits to a text that is at hand whole. If it is JSON, each of its strings is restored by itself."""
    if not restorable.by_suffix:
        return []
    edits: dict[int, Restored] = {}
    numbers: dict[int, Restored] = {}
    for leaf in leaves(text, "", nesting):
        if "_" not in leaf.text:
            continue
        restorer = Restorer(restorable, least_depth=int(is_json and not leaf.depth))
        restorer.feed(leaf.text, last=True)
        for inner in restorer.edits:
            start, end = leaf.source_offset(inner.start), leaf.source_offset(inner.end)
            spelled = escape(inner.text, leaf.depth)
            edits[start] = Restored(start, end, spelled, inner.original, leaf.depth + inner.depth)
            alone = leaf.depth == 1 and not leaf.is_key and inner.end - inner.start == len(leaf.text)
            if alone and _NUMBER.fullmatch(spelled):
                numbers[start] = edits[start]
    if numbers and schema:
        # A marker in each place ties the parsed tree to the text.
        marked = {f"{number.original.token}@{at}": number for at, number in numbers.items()}
        marks = [(number.start, number.end, mark) for mark, number in marked.items()]
        tree = json.loads(apply_edits(text, marks), parse_int=_unread, parse_float=_unread)
        for at in _numeric_places(tree, marked, schema):
            edits[at] = edits[at]._replace(start=at - 1, end=edits[at].end + 1, is_number=True)
    return list(edits.values())


def _unread(_number: str) -> None:
    """Converting numbers costs time, and Python refuses very long integers."""


def _numeric_places(tree: object, marked: Mapping[str, Restored], schema: object) -> set[int]:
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
            at, original = marked[node].start, marked[node].original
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
