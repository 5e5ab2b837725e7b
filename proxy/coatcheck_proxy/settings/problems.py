"""Words a wrong setting as its key and the mend, never with its value."""

import difflib
import re
from collections.abc import Iterator

from pydantic_core import ErrorDetails

from coatcheck_proxy.settings.base import Section
from coatcheck_proxy.settings.root import Settings

Where = tuple[int | str, ...]

NO_VALUE = "has no value; give it one, or remove the key"

_NAME = re.compile(r"[\w.*-]{0,64}")
_WORDS = re.compile(r"[A-Za-z_. -]{1,32}")
_MENDS = {
    "missing": "is required; add it",
    "too_short": "must not be empty; list something, or remove the key",
    "string_too_short": NO_VALUE,
    "list_type": "must be a list, like [a, b] (in the environment, JSON)",
    "string_type": "must be one piece of text; put it in quotes",
    "bool_parsing": "must be true or false",
    "bool_type": "must be true or false",
    "int_parsing": "must be a whole number, with no unit",
    "float_parsing": "must be a number like 0.5, with no unit",
    "path_not_file": "must be the path of an existing file",
    "union_tag_not_found": "needs a `kind`; add it",
} | dict.fromkeys(
    ("model_type", "dict_type", "model_attributes_type"),
    "must hold keys and values; indent them below it, with a space after each colon",
)


def dotted(where: Where) -> str:
    """A missing space after a colon makes a value part of its key, so a key is cut where a name would end."""
    shown = ""
    for key in where:
        if isinstance(key, int):
            shown += f"[{key}]"
        else:
            name = _NAME.findall(key)[0]
            shown += f".{name}{'' if name == key else '...'}"
    return shown.removeprefix(".")


def entry_depth(where: Where) -> int | None:
    """If it leads into an analyzer or an inspector, how many of its keys lead to that."""
    depth = 5 if where[:1] == ("profiles",) else 3
    return depth if len(where) > depth and where[depth - 2] in ("providers", "inspectors") else None


def problems(detail: ErrorDetails) -> Iterator[tuple[Where, str]]:
    where = tuple(key for key in detail["loc"] if key != "[key]")
    if entry := entry_depth(where):
        where = where[:entry] + where[entry + 1 :]  # pydantic puts the `kind` into the path
    kind, context = detail["type"], detail.get("ctx", {})
    if kind == "unknown_key":
        for key in context["unknown"]:
            yield _unknown(where, str(key), context["known"])
    elif kind == "union_tag_not_found" and (near := difflib.get_close_matches("kind", detail["input"], n=1)):
        yield _unknown(where, near[0], ["kind"])
    elif kind == "union_tag_invalid":
        yield (*where, "kind"), f"must be one of {context['expected_tags']}"
    elif detail["input"] == {} and where and kind not in ("missing", "union_tag_not_found", "value_error"):
        yield where, NO_VALUE
    else:
        message = detail["msg"].removeprefix("Value error, ").replace("Input should", "must")
        yield where, _MENDS.get(kind, message)


def _unknown(where: Where, key: str, known: list[str]) -> tuple[Where, str]:
    nearest = difflib.get_close_matches(key.lower(), known, n=1, cutoff=0)[0]
    mend = f"unknown key; did you mean `{nearest}`?"
    if homes := _homes(key):
        mend += f" Or indent it to stand {' or '.join(homes)}."
    elif ":" in key or "=" in key:
        mend += " Write `key: value`, with a space after the colon."
    elif not (_WORDS.fullmatch(key) or difflib.get_close_matches(key, known)):
        key = "***"  # It looks like no key, so it may be a secret in a key's place.
    return (*where, key), mend


def _homes(key: str) -> list[str]:
    if key in Settings.model_fields:
        return ["at the top level"]
    return [
        f"under `{name}`"
        for name, field in Settings.model_fields.items()
        if isinstance(field.default, Section) and key in type(field.default).model_fields
    ]
