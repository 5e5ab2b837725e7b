"""Writes config/schema.json and docs/settings.md from the settings' models."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from coatcheck_proxy.settings import Settings

Schema = dict[str, Any]

ROOT = Path(__file__).parent.parent
VARIABLE = {"type": "string", "pattern": r"\$\{[A-Za-z_]"}
WORDS = {"string": "text", "integer": "whole number", "number": "number", "boolean": "`true`, `false`"}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤"}
INTRODUCTION = """\
# Settings

<!-- Written by scripts/generate_settings.py from the models. Edit those instead. -->

Every key, with its default. [Configuration](configuration.md) says how they are read.
A secret is never printed, and space around it is dropped.
"""


def generated() -> dict[Path, str]:
    schema = Settings.model_json_schema()
    for model in (schema, *schema["$defs"].values()):
        del model["title"]
        model["properties"] = {key: tidied(field) for key, field in model["properties"].items()}
    page = "\n".join([INTRODUCTION, *reference(schema)])
    for model in schema["$defs"].values():
        model["properties"] = {key: with_variables(key, field) for key, field in model["properties"].items()}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Coatcheck configuration"}
    return {
        ROOT / "config/schema.json": json.dumps(head | schema, indent=2) + "\n",
        ROOT / "docs/settings.md": page,
    }


def tidied(field: Schema) -> Schema:
    """In a file a key is left out, never null."""
    field = {key: value for key, value in field.items() if key != "title" and value is not None}
    if options := [option for option in field.pop("anyOf", ()) if option != {"type": "null"}]:
        field |= options[0] if len(options) == 1 else {"anyOf": options}
    if "$ref" in field:
        field.pop("default", None)
    return field


def with_variables(key: str, field: Schema) -> Schema:
    if key != "kind" and ("enum" in field or field.get("type") in ("integer", "number", "boolean")):
        notes = {name: field[name] for name in ("description", "default") if name in field}
        return notes | {"anyOf": [{k: v for k, v in field.items() if k not in notes}, VARIABLE]}
    return field | {"anyOf": [*field["anyOf"], VARIABLE]} if "anyOf" in field else field


def reference(schema: Schema) -> Iterator[str]:
    listed: set[str] = set()

    def tables(path: str, field: Schema, heading: str) -> Iterator[str]:
        if "$ref" in field:
            # A profile repeats the top level's sections, whose keys are listed once.
            if field["$ref"] not in listed or not path.startswith("profiles."):
                listed.add(field["$ref"])
                yield from table(path, model_of(field), heading, field.get("description"))
        elif "items" in field:
            yield from tables(f"{path}[]", field["items"], heading)
        elif isinstance(field.get("additionalProperties"), dict):
            yield from tables(f"{path}.NAME", field["additionalProperties"], heading)
        elif "oneOf" in field:
            kinds = [model_of(option)["properties"] for option in field["oneOf"]]
            shared = [key for key in kinds[0] if all(kind.get(key) == kinds[0][key] for kind in kinds)]
            yield from table(
                path, {"properties": {key: kinds[0][key] for key in shared}}, heading, "Of every kind."
            )
            for model in map(model_of, field["oneOf"]):
                own = {key: value for key, value in model["properties"].items() if key not in shared}
                kind = own.pop("kind")
                suffix = f" with `kind: {kind['const']}`"
                yield from table(path, model | {"properties": own}, heading, kind["description"], suffix)

    def table(path: str, model: Schema, heading: str, summary: str | None, suffix: str = "") -> Iterator[str]:
        yield f"{heading} `{path}`{suffix}\n"
        if summary:
            yield f"{summary}\n"
        if rows := [
            row(key, field, key in model.get("required", ())) for key, field in model["properties"].items()
        ]:
            yield "\n".join(["| Key | Takes | Default | |", "|---|---|---|---|", *rows, ""])
        for key, field in model["properties"].items():
            yield from tables(f"{path}.{key}", field, "###")

    def model_of(field: Schema) -> Schema:
        return dict(schema["$defs"][field["$ref"].rpartition("/")[2]])

    for name, section in schema["properties"].items():
        yield from tables(name, section, "##")


def row(key: str, field: Schema, required: bool) -> str:
    default = field.get("default")
    if required:
        shown = "required"
    elif default is None or isinstance(default, dict) or default == []:
        shown = ""
    else:
        shown = "`" + json.dumps(default).replace('"', "").removesuffix(".0") + "`"
    return f"| `{key}` | {takes(field)} | {shown} | {field['description']} |"


def takes(field: Schema) -> str:
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"])
    if "anyOf" in field:
        return ", or ".join(map(takes, field["anyOf"]))
    if "$ref" in field or "oneOf" in field:
        return "section"
    if field["type"] == "array":
        return f"list: {takes(field['items'])}"
    if field["type"] == "object":
        values = field["additionalProperties"]
        return "map" if values is True else f"map: {takes(values)}"
    if field.get("format") == "password":
        return "secret"
    return " ".join(
        [WORDS[field["type"]], *(f"{sign} {field[key]:g}" for key, sign in BOUNDS.items() if key in field)]
    )


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8", newline="\n")
