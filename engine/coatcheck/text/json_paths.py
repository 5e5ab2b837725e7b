"""Under which keys the places of a JSON document stand."""

import json
import re
from collections.abc import Iterable

from coatcheck.text.json_leaves import unescape

_PART = re.compile(r'"([^"\\]*+(?:\\.[^"\\]*+)*+)"([ \t\r\n]*:)?|[{}]')


def paths_at(document: str, offsets: Iterable[int]) -> dict[int, str]:
    """For offsets inside strings: their keys, joined by dots. Arrays add nothing, and a key is its object's.

    A text that is no JSON object has only the empty path.
    """
    paths = dict.fromkeys(offsets, "")
    if not (paths and _is_object(document)):
        return paths
    waiting = sorted(paths, reverse=True)
    keys: list[str] = []
    for part in _PART.finditer(document):
        if part[0] == "{":
            keys.append("")
        elif part[0] == "}":
            keys.pop()
        elif part[2]:
            keys[-1] = unescape(part[1], 1)
        while waiting and waiting[-1] < part.end():
            paths[waiting.pop()] = ".".join(keys[:-1] if part[2] else keys)
    return paths


def _is_object(text: str) -> bool:
    try:
        # Numbers are not converted: Python refuses very long integers.
        return isinstance(json.loads(text, parse_int=len), dict)
    except (ValueError, RecursionError):
        return False
