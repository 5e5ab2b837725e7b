"""Lets a schema admit a token wherever it would forbid one. That depends on the schema alone."""

from typing import Any

TOKEN_PATTERN = "^[A-Z0-9_]+_[a-z0-9]{8}[A-Z0-9_]*$"
_TOKEN = {"type": "string", "pattern": TOKEN_PATTERN}
# Tokens of the built-in types are between these lengths, with their parts.
_SHORTEST, _LONGEST = 12, 40
# These stay on the field, where models and providers look for them.
_ANNOTATIONS = frozenset(
    {"title", "description", "default", "examples", "deprecated", "$defs", "definitions"}
)
_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_NESTED = ("items", "prefixItems", "additionalProperties", "allOf")
_CHOICES = ("anyOf", "oneOf")


def admit_tokens(schema: Any) -> Any:
    """The schema is not changed, and is itself returned if it forbids no token."""
    if isinstance(schema, list):
        changed = [admit_tokens(item) for item in schema]
        return schema if changed == schema else changed
    if not isinstance(schema, dict):
        return schema
    schema = _admit_inside(schema)
    if not _forbids(schema):
        return schema
    rules = {key: value for key, value in schema.items() if key not in _ANNOTATIONS}
    return {key: value for key, value in schema.items() if key not in rules} | {
        "anyOf": [rules, dict(_TOKEN)]
    }


def _admit_inside(schema: dict[str, Any]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for key, value in schema.items():
        if key in _BY_NAME and isinstance(value, dict):
            changed: Any = {name: admit_tokens(inner) for name, inner in value.items()}
        elif key in _NESTED:
            changed = admit_tokens(value)
        elif key in _CHOICES and isinstance(value, list):
            changed = _admit_choices(value)
        else:
            continue
        if changed != value:
            changes[key] = changed
    return schema | changes if changes else schema


def _admit_choices(choices: list[Any]) -> list[Any]:
    """One more choice for all of them, since a token must fit only one of a `oneOf`."""
    inner = [_admit_inside(choice) if isinstance(choice, dict) else choice for choice in choices]
    schemas = [choice for choice in inner if isinstance(choice, dict)]
    admits = any(
        choice == _TOKEN or ("string" in types_of(choice) and not _forbids(choice) and not _is_list(choice))
        for choice in schemas
    )
    return [*inner, dict(_TOKEN)] if any(map(_forbids, schemas)) and not admits else inner


def _is_list(schema: dict[str, Any]) -> bool:
    """Its values are in the request, so those that are personal are tokens already."""
    return "enum" in schema or "const" in schema


def _forbids(schema: dict[str, Any]) -> bool:
    types = types_of(schema)
    if _is_list(schema):
        return False
    if types and "string" not in types:
        return "integer" in types or "number" in types
    least, most = schema.get("minLength"), schema.get("maxLength")
    return (
        "format" in schema
        or "pattern" in schema
        or (isinstance(least, int) and least > _SHORTEST)
        or (isinstance(most, int) and most < _LONGEST)
    )


def types_of(schema: dict[str, Any]) -> list[Any]:
    types = schema.get("type")
    return types if isinstance(types, list) else [types] if types else []


def without_tokens(tree: Any) -> Any:
    """Undoes `admit_tokens` anywhere in a tree, for a provider that echoes the request."""
    if isinstance(tree, list):
        return [without_tokens(item) for item in tree if item != _TOKEN]
    if not isinstance(tree, dict):
        return tree
    plain = {key: without_tokens(value) for key, value in tree.items()}
    choices = tree.get("anyOf")
    if isinstance(choices, list) and choices[1:] == [_TOKEN] and isinstance(choices[0], dict):
        plain |= plain.pop("anyOf")[0]
    return plain
