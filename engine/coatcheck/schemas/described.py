"""What a field's description says of its form. A model would have followed that, had it seen the value."""

import re
from typing import Any

# Anthropic's SDKs move the keywords that the API lacks to the end of the description.
_MOVED = re.compile(r"(?:\A|\n\n)\{(\w+: .*)\}\Z", re.DOTALL)
_NEXT_KEYWORD = re.compile(r"(?:\A|, )(pattern|format|minLength|maxLength|default|examples): ")
_NAMED_FORMATS = {
    "date": re.compile(r"ISO[ -]?8601|\bISO (?:date|format)", re.IGNORECASE),
    "e164": re.compile(r"\bE\.?164", re.IGNORECASE),
}
_DATE_TEMPLATE = re.compile(r"\b(?:YYYY([./-]?)MM\1DD|DD([./-]?)MM\2YYYY|MM([./-]?)DD\3YYYY)", re.IGNORECASE)


def with_moved_keywords(schema: dict[str, Any]) -> dict[str, Any]:
    moved = _MOVED.search(str(schema.get("description", "")))
    if not moved:
        return schema
    _, *pairs = _NEXT_KEYWORD.split(moved[1])
    keywords = zip(pairs[::2], pairs[1::2], strict=True)
    return {
        key: int(value) if "Length" in key and value.isdecimal() else value for key, value in keywords
    } | schema


def named_format(schemas: list[dict[str, Any]]) -> str:
    """One that a description asks for in words, such as "in E.164 format"."""
    described = _described(schemas)
    return next((name for name, words in _NAMED_FORMATS.items() if words.search(described)), "")


def date_template(schemas: list[dict[str, Any]]) -> str:
    """Such as `MM/DD/YYYY`, as a format for `strftime`."""
    found = _DATE_TEMPLATE.search(_described(schemas))
    return found[0].upper().replace("YYYY", "%Y").replace("MM", "%m").replace("DD", "%d") if found else ""


def _described(schemas: list[dict[str, Any]]) -> str:
    return " ".join(str(schema.get("description", "")) for schema in schemas)
