"""Follows a text from its start, to know how a value must be escaped at its end."""

import json
import re

from coatcheck.text.json_leaves import MOST_LAYERS

START = "\0"
"""Stands for the character before the start of a text or of a JSON string."""

_OPENING = re.compile(r"[\[{]")
_STRUCTURE = re.compile(r'[\[\]{}"]')
# Until its first string, a bracket may be prose. Then this finds the character that gives it away.
_AFTER_SCALARS = re.compile(r"(?:[\s,.+\-0-9]|(?<=[0-9])[eE]|null|true|false)*+(.)", re.DOTALL)
_STRING_BODY = re.compile(r'(?:[^"\\\n]++|\\.?)*+', re.DOTALL)
_ESCAPE = re.compile(r'\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})')


class JsonPlace:
    """It knows JSON that stands in prose and JSON inside JSON, without seeing where either ends.

    Tokenizing and restoring both read a text with this, which is why they agree on every place.
    """

    def __init__(self, layers_left: int = MOST_LAYERS) -> None:
        self._layers_left = layers_left
        self._last = START
        self._brackets = 0
        self._is_json = False
        self._string: JsonPlace | None = None
        """Follows the decoded content of the string that is open."""

    @property
    def depth(self) -> int:
        """How many strings of JSON are open."""
        return 0 if self._string is None else 1 + self._string.depth

    @property
    def last(self) -> str:
        """The last character, decoded."""
        return self._last if self._string is None else self._string.last

    def read(self, text: str) -> None:
        """Takes the next stretch of text, which must not end inside an escape or a word of JSON."""
        self._last = text[-1:] or self._last
        at = 0
        while at < len(text) and self._layers_left:
            if self._string is None:
                at = self._read_structure(text, at)
                continue
            body = _STRING_BODY.match(text, at)
            assert body is not None
            if body.end() == len(text):
                self._string.read(_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), body[0]))
            else:
                self._string = None
            at = body.end() + 1

    def _read_structure(self, text: str, at: int) -> int:
        """Reads up to and including the next character that matters, and returns where to go on."""
        if not self._brackets:
            found = _OPENING.search(text, at)
        elif self._is_json:
            found = _STRUCTURE.search(text, at)
        else:
            found = _AFTER_SCALARS.match(text, at)
        if found is None:
            return len(text)
        character = found[0][-1]
        if character in "[{":
            self._brackets += 1
        elif character in "]}":
            self._brackets -= 1
            self._is_json = self._is_json and self._brackets > 0
        elif character == '"':
            self._is_json = True
            self._string = JsonPlace(self._layers_left - 1)
        else:
            self._brackets = 0
        return found.end()
