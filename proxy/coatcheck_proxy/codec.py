"""JSON on the wire. Long integers and half surrogate pairs, which clients do send, pass unchanged."""

import json
from typing import Any

import orjson

from coatcheck.errors import InvalidInputError
from coatcheck.text.json_leaves import too_deep

Json = dict[str, Any]

_BRACKETS = bytes.maketrans(b"{}", b"[]")
_ALL_ELSE = bytes(set(range(256)) - set(b'[]{}"'))

# Not orjson's, which would round long integers without a word.
loads = json.JSONDecoder().decode


def encode(value: object) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:
        # orjson is ten times faster, but refuses those two.
        return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def dumps(value: object) -> str:
    return encode(value).decode()


def decode_object(data: bytes, nesting: int) -> Json:
    """Raises `ValueError` for anything but a JSON object."""
    try:
        body = loads(data.decode().removeprefix("\ufeff"))
    except RecursionError:
        raise too_deep() from None
    if not isinstance(body, dict):
        raise ValueError("not an object")
    if len(data) > 2 * nesting and _is_deeper(data, nesting):
        raise too_deep()
    return body


def parse_request(data: bytes, nesting: int) -> Json:
    try:
        return decode_object(data, nesting)
    except ValueError:
        raise InvalidInputError("The body must be a JSON object, in UTF-8.") from None


def _is_deeper(data: bytes, nesting: int) -> bool:
    """Peels the innermost brackets off valid JSON, which takes an eighth of the time of walking 100 tools."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    brackets = b"".join(data.translate(_BRACKETS, _ALL_ELSE).replace(b'""', b"").split(b'"')[::2])
    for room in range(nesting, 0, -1):
        if len(brackets) <= 2 * room:
            return False
        brackets = brackets.replace(b"[]", b"")
    return bool(brackets)
