"""The `data` of a Kubernetes Secret, which is secret whatever its keys are called."""

import re
from collections.abc import Iterator

from coatcheck.analyzers.patterns.passwords import is_placeholder
from coatcheck.analyzers.patterns.scores import LABELLED
from coatcheck.spans import Evidence

SIGN = "kind: secret"

_DEEPEST = 40
_KIND = re.compile(r"(?P<indent>[ -]*)kind: Secret *\r?$", re.MULTILINE)
_DATA = re.compile(r"[ -]*(?:data|stringData): *\r?$")
_ENTRY = re.compile(r"""( *)["']?[\w.-]+["']?: +(?:[|>][-+]?\s*$|["']?(?P<value>.*[^\s"']))""")
_ANOTHER_OBJECT = re.compile(r"---|```|[ -]*kind: ")


def read_secret_data(text: str, sign: int, _label_of: object) -> tuple[list[Evidence], int]:
    """Also gives the position up to which `SIGN` need not be followed again."""
    line = text.rfind("\n", max(0, sign - _DEEPEST), sign) + 1
    kind = _KIND.match(text, line) if sign - line < _DEEPEST else None
    return list(_values(text, kind)) if kind else [], sign


def _values(text: str, kind: re.Match[str]) -> Iterator[Evidence]:
    depth, in_data, entry_depth = len(kind["indent"]), False, 0
    for start, line in _lines_of_object(text, kind.start(), depth):
        indent = len(line) - len(line.lstrip(" -") if line[:depth].strip() else line.lstrip(" "))
        if indent <= depth:
            in_data, entry_depth = _DATA.match(line) is not None, 0
        elif in_data and entry_depth and indent > entry_depth:  # a line of a block scalar
            yield Evidence(start + indent, start + len(line.rstrip()), "SECRET", LABELLED)
        elif in_data and (entry := _ENTRY.match(line)):
            entry_depth = indent
            if entry["value"] and not is_placeholder(entry["value"]):
                yield Evidence(start + entry.start("value"), start + entry.end("value"), "SECRET", LABELLED)


def _lines_of_object(text: str, kind: int, depth: int) -> Iterator[tuple[int, str]]:
    """The lines around `kind:`, with their offsets. `kubectl` sorts keys, so `data` may come before it."""
    start = kind
    while start and not text[start : start + depth].strip():
        above = text.rfind("\n", 0, start - 1) + 1
        line = text[above : start - 1]
        opens_item = depth > 1 and line[:depth].strip() == "-"
        if _is_outside(line, depth) and not opens_item:
            break
        start = above
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        line = text[start:end].rstrip("\n")
        if start > kind and _is_outside(line, depth):
            return
        if line.strip():
            yield start, line
        start = end


def _is_outside(line: str, depth: int) -> bool:
    if line[:depth].strip():
        return True
    return not line[depth : depth + 1].isspace() and _ANOTHER_OBJECT.match(line, depth) is not None
