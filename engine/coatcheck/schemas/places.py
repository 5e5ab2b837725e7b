"""The field that a string of JSON stands in, and the schemas that govern it."""

from typing import Any, NamedTuple

from coatcheck.text.json_paths import JsonPath, Step


class Field(NamedTuple):
    name: str
    schemas: list[dict[str, Any]]
    """Its value must fit one of these, if there are any."""


class FieldFinder:
    def __init__(self, schema: object = None) -> None:
        self._schema = schema
        self._unread: list[str] = []
        self._path = JsonPath()

    def add(self, text: str) -> None:
        """Takes the next stretch of the text. It is read only when a field is asked for."""
        self._unread.append(text)

    def field(self) -> Field | None:
        """The field, if the text so far ends in a quote that opens a value."""
        path = self._path
        path.read("".join(self._unread))
        self._unread.clear()
        if path.open_string != '"' or path.steps[-1:] == [None]:
            return None
        name = path.steps[-1] if path.steps else ""
        return Field(name if isinstance(name, str) else "", self._schemas())

    def _schemas(self) -> list[dict[str, Any]]:
        options = _alternatives([self._schema], self._schema)
        for step in self._path.steps:
            if not options:
                break
            options = _alternatives(_inner(options, step), self._schema)
        return options


def _inner(options: list[dict[str, Any]], step: Step) -> list[object]:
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
