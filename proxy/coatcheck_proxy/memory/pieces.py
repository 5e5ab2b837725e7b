"""A tool call's arguments, member by member.

Clients parse arguments and send them back respaced, reordered, escaped anew or with defaults added. The whole
then has no record, but each string and number that the model wrote still has one.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from coatcheck.detection.detector import Earlier
from coatcheck.detection.hits import Hit
from coatcheck.text.edits import Edit, OffsetMap, apply_edits
from coatcheck.text.json_leaves import escape, unescape
from coatcheck.text.undoing import way_back

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_VALUE = rf"{_STRING}|-?[0-9][0-9.eE+-]*+"
_PIECE = re.compile(rf"({_STRING})\s*+:\s*+({_VALUE}|)|()({_VALUE})")
_ESCAPE = re.compile(r"(\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|\\u(?i:[0-9a-f]{4})|\\/)|\\.")
_OPENINGS = ("{", "[{")
# One long list must not crowd the caller's other texts out of the memory.
_MOST_PIECES = 256


class _Piece(NamedTuple):
    """A key and its string or number. Either may be missing."""

    key: str
    value: str
    start: int
    end: int

    @property
    def name(self) -> str:
        return f"{self.key}:{self.value}"

    def shift(self, *, in_key: bool) -> int:
        """From an offset in `name` to one in the text."""
        return self.start if in_key else self.end - len(self.name)


def _pieces(text: str) -> list[_Piece]:
    return [
        _Piece(found[1] or "", found[2] or found[4] or "", *found.span())
        for found in islice(_PIECE.finditer(text), _MOST_PIECES)
    ]


def _plainly(text: str) -> list[Edit]:
    """Undoes the escapes that one writer of JSON makes and another does not."""
    if "\\u" not in text and "\\/" not in text:
        return []
    escapes = (found for found in _ESCAPE.finditer(text) if found[1])
    return [(*found.span(), escape(unescape(found[1], 1), 1)) for found in escapes]


def _mapped(hits: Sequence[Hit], offsets: OffsetMap) -> list[Hit]:
    return [hit._replace(start=offsets.moved(hit.start), end=offsets.moved(hit.end)) for hit in hits]


def _moved(hit: Hit, by: int) -> Hit:
    return hit._replace(start=hit.start + by, end=hit.end + by)


def split(text: str, hits: Sequence[Hit]) -> Iterator[tuple[str, list[Hit]]]:
    """The name of each piece, and the hits in it."""
    if not text.startswith(_OPENINGS):
        return
    edits = _plainly(text)
    hits, at = _mapped(hits, OffsetMap(edits)), 0
    for piece in _pieces(apply_edits(text, edits)):
        inside = []
        while at < len(hits) and hits[at].start < piece.end:
            inside.append(hits[at])
            at += 1
        # In what only looks like JSON, a value can stand outside the strings, or hold a quote.
        if inside and (inside[0].start < piece.start or inside[-1].end > piece.end):
            return
        key_end = piece.start + len(piece.key)
        yield piece.name, [_moved(hit, -piece.shift(in_key=hit.start < key_end)) for hit in inside]


def join(text: str, look_up: Callable[[list[str]], Mapping[str, Sequence[Hit]]]) -> Earlier | None:
    """What is known of a text from its pieces. Those without a record are analyzed."""
    if not text.startswith(_OPENINGS):
        return None
    edits = _plainly(text)
    pieces, back = _pieces(apply_edits(text, edits)), way_back(edits)
    recorded = look_up([piece.name for piece in pieces])
    known = [piece for piece in pieces if piece.name in recorded]
    hits = [
        _moved(hit, piece.shift(in_key=hit.start < len(piece.key)))
        for piece in known
        for hit in recorded[piece.name]
    ]
    settled = [(back.moved(piece.start), back.moved(piece.end)) for piece in known]
    return Earlier(_mapped(hits, back), "anything", settled) if known else None
