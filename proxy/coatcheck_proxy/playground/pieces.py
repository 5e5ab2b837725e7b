"""Cuts a recorded text into plain and highlighted pieces. The page gets no offsets, so it cannot miscount."""

import re
from collections.abc import Sequence

from coatcheck.text.json_leaves import unescape
from coatcheck_proxy.codec import Json
from coatcheck_proxy.playground.marks import Mark

_MEMBER = re.compile(r'"((?:[^"\\]|\\.)*+)":\s*"((?:[^"\\]|\\.)*+)"')


def pieces_of(text: str, marks: Sequence[Mark]) -> list[Json]:
    """They add up to the text."""
    return _cut(text, marks, 0, len(text))


def fields_of(text: str, marks: Sequence[Mark]) -> list[tuple[str, list[Json]]]:
    """Names and pieces. The scripted model and the stand-in tools write flat JSON objects of strings."""
    fields = []
    for member in _MEMBER.finditer(text):
        pieces = _cut(text, marks, *member.span(2))
        decoded = [piece | {"text": unescape(piece["text"], 1)} for piece in pieces]
        fields.append((unescape(member[1], 1), decoded))
    return fields


def _cut(text: str, marks: Sequence[Mark], start: int, end: int) -> list[Json]:
    pieces: list[Json] = []
    for mark in marks:
        if start <= mark.start and mark.end <= end:
            pieces.append({"text": text[start : mark.start]})
            pieces.append({"text": text[mark.start : mark.end]} | mark.label._asdict())
            start = mark.end
    pieces.append({"text": text[start:end]})
    return [piece for piece in pieces if piece["text"]]
