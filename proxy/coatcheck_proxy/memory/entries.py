"""The stored format of the memory, with `hashing.py`. A change to either needs a new version beside this one."""

from typing import NamedTuple

VERSION = 1


class Entry(NamedTuple):
    """A value that was protected, or a text that was sent."""

    key: int
    """A keyed hash of the caller and the whole value or text."""
    anchor: int
    """A keyed hash of a value's first characters, by which it is found inside other text. 0 for a text."""
    length: int
    """Of a value. 0 for a text."""
    data: str
    """A value's type, or a text's places as JSON."""
    seen: float


class Shares(NamedTuple):
    """One caller's values and texts are bounded apart, so that much talk cannot crowd out a value."""

    values: int
    texts: int

    def of(self, entry: Entry) -> int:
        return self.values if entry.length else self.texts
