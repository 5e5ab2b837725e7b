"""Puts originals back into a model's text, whole or as it streams."""

import re
from bisect import bisect_left
from collections.abc import Mapping

from coatcheck.text.edits import Edit, apply_edits
from coatcheck.text.json_leaves import escape
from coatcheck.tokens.shape import START, Original, find_tokens

_TOKEN_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_\\"
_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')
_JSON_SPELLING = re.compile(r'(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_BEFORE_FIRST_STRING = frozenset(" \t\r\n,.+-0123456789")


class Restorable:
    """The originals that may go back, prepared once for any number of texts."""

    def __init__(self, by_suffix: Mapping[str, Original]) -> None:
        self.by_suffix = by_suffix
        self.needs_escapes = any(o.leads or _NEEDS_ESCAPE.search(o.value) for o in by_suffix.values())
        self._tokens = sorted(original.token.lower() for original in by_suffix.values())
        self._initials = {token[0] for token in self._tokens}
        self._longest = 2 * max(map(len, self._tokens), default=0)

    def unfinished(self, text: str, floor: int) -> int:
        """Where a token may be starting at the end of the text; its length if none can be."""
        tail = text[max(floor, len(text) - self._longest) :]
        word = tail[len(tail.rstrip(_TOKEN_CHARACTERS)) :].lower()
        for at, character in enumerate(word):
            if character in self._initials:
                beginning = word[at:].replace("\\_", "_")
                if beginning[-1] == "\\":
                    beginning = beginning[:-1] + "_"
                index = bisect_left(self._tokens, beginning)
                if index < len(self._tokens) and self._tokens[index].startswith(beginning):
                    return len(text) - len(word) + at
        return len(text)


class Restorer:
    """Fed a reply piece by piece, it gives back what is safe to show. The cuts never change the result.

    Values inside the strings of JSON are escaped, so that structured output stays valid.
    """

    def __init__(self, restorable: Restorable) -> None:
        self._restorable = restorable
        self._held = ""
        self._position = 0
        self._place = _Place() if restorable.needs_escapes else None
        self.edits: list[Edit] = []
        """What was replaced so far, in offsets of all the text fed."""

    def feed(self, piece: str, *, last: bool = False) -> str:
        text = self._held + piece
        edits: list[Edit] = []
        done = 0
        for start, end, original in find_tokens(text, self._restorable.by_suffix) if "_" in text else ():
            value = original.value
            if self._place is not None:
                self._place.read(text[done:start])
                value = self._place.spell(original)
                self._place.read(text[start:end])
            edits.append((start, end, value))
            done = end
        safe = len(text) if last else self._restorable.unfinished(text, done)
        if self._place is not None:
            self._place.read(text[done:safe])
        if edits:
            self.edits += ((start + self._position, end + self._position, new) for start, end, new in edits)
        self._position += safe
        self._held = text[safe:]
        return apply_edits(text[:safe], edits)

    def finish(self) -> str:
        """What was held back. Do not call it for a stream that broke off: it may be part of a token."""
        return self.feed("", last=True)


class _Place:
    """Follows a text to know where it ends: after which character, and whether inside a string of JSON."""

    def __init__(self) -> None:
        self._last = START
        self._depth = 0
        self._is_json = self._inside = self._escaped = False

    def read(self, text: str) -> None:
        for character in text:
            if self._inside:
                self._inside = self._escaped or character not in '"\n'
                self._escaped = not self._escaped and character == "\\"
            elif character in "[{":
                self._depth += 1
            elif not self._depth:
                continue
            elif character in "]}":
                self._depth -= 1
                self._is_json &= self._depth > 0
            elif character == '"':
                self._is_json = self._inside = True
            elif not (self._is_json or character in _BEFORE_FIRST_STRING):
                self._depth = 0  # prose in brackets
        self._last = text[-1:] or self._last

    def spell(self, original: Original) -> str:
        if not self._inside:
            return original.after(self._last)
        if (
            "\\" in original.value
            and self._last in original.leads
            and _JSON_SPELLING.fullmatch(original.value)
        ):
            return original.value  # it came from JSON that stood in prose, and is escaped already
        return escape(original.after(START if self._last == '"' else self._last), 1)
