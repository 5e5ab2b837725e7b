"""Follows JSON as it is written, to know the field that a string stands in and the schemas that govern it."""

import re
from typing import Any, NamedTuple

_STRING = r'"((?:[^"\\\n]++|\\.)*+)"'
_PIECE = re.compile(rf'{_STRING}|"(?:[^"\\\n]++|\\.)*+\\?\Z|[\[\]{{}},]', re.DOTALL)


class Field(NamedTuple):
    name: str
    schemas: list[dict[str, Any]]
    """Its value must fit one of these, if there are any."""


class FieldFinder:
    def __init__(self, schema: object = None) -> None:
        self._schema = schema
        self._unread: list[str] = []
        self._path: list[str | int | None] = []
        """For each open object its key, or `None` before that. For each open list its index."""

    def add(self, text: str) -> None:
        """Takes the next stretch of the text. It is read only when a field is asked for."""
        self._unread.append(text)

    def field(self) -> Field | None:
        """The field, if the text so far ends in a quote that opens a value."""
        text = "".join(self._unread)
        self._unread.clear()
        for piece in _PIECE.finditer(text):
            if piece[1] is None and piece[0][0] == '"':
                self._unread.append(piece[0])
            else:
                self._take(piece)
        if self._unread != ['"'] or self._path[-1:] == [None]:
            return None
        name = self._path[-1] if self._path else ""
        return Field(name if isinstance(name, str) else "", self._schemas())

    def _take(self, piece: re.Match[str]) -> None:
        path = self._path
        if piece[0] in ("{", "["):
            path.append(None if piece[0] == "{" else 0)
        elif not path:
            return
        elif piece[0] in ("}", "]"):
            path.pop()
        elif piece[0] == ",":
            path[-1] = path[-1] + 1 if isinstance(path[-1], int) else None
        elif path[-1] is None:
            path[-1] = piece[1]

    def _schemas(self) -> list[dict[str, Any]]:
        options = _alternatives([self._schema], self._schema)
        for step in self._path:
            if not options:
                break
            options = _alternatives(_inner(options, step), self._schema)
        return options


def _inner(options: list[dict[str, Any]], step: str | int | None) -> list[object]:
    if isinstance(step, int):
        listed = [one["prefixItems"] for one in options if isinstance(one.get("prefixItems"), list)]
        return [items[step] for items in listed if step < len(items)] or [one.get("items") for one in options]
    named = [one["properties"] for one in options if isinstance(one.get("properties"), dict)]
    return [fields[step] for fields in named if step in fields] or [
        one.get("additionalProperties") for one in options
    ]


def _alternatives(schemas: list[object], root: object) -> list[dict[str, Any]]:
    """The schemas, with those that they reach through `$ref`, `anyOf`, `oneOf` and `allOf`."""
    found: dict[int, dict[str, Any]] = {}
    waiting = list(schemas)
    for schema in waiting:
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
