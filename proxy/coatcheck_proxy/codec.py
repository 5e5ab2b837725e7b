"""JSON on the wire. Long integers and half surrogate pairs, which clients do send, pass unchanged."""

import gc
import json
from typing import Any

import orjson

from coatcheck.errors import InvalidInputError
from coatcheck.text.json_leaves import too_deep

Json = dict[str, Any]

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
    if len(data) > 2 * nesting and _is_deeper(body, nesting):
        raise too_deep()
    return body


def parse_request(data: bytes, nesting: int) -> Json:
    try:
        return decode_object(data, nesting)
    except ValueError:
        raise InvalidInputError("The body must be a JSON object, in UTF-8.") from None


def _is_deeper(body: Json, nesting: int) -> bool:
    level: list[Any] = [body]
    for _ in range(nesting):
        # All that the objects and arrays of a level hold, in a tenth of the time that a loop would take.
        if not (level := gc.get_referents(*level)):
            return False
    return any(isinstance(value, dict | list) for value in level)
