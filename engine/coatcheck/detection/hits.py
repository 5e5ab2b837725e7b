"""A place to replace in a source text."""

from typing import NamedTuple

from coatcheck.text.decoded import View
from coatcheck.text.edits import Edit
from coatcheck.text.json_leaves import escape, unescape
from coatcheck.tokens.shape import START


class Hit(NamedTuple):
    """A span of the source text, with the layers of JSON around it."""

    start: int
    end: int
    type: str
    score: float = 1.0
    providers: tuple[str, ...] = ()
    depth: int = 0
    is_number: bool = False
    opens: bool = False
    """It is at the start of its text or JSON string."""

    def value(self, text: str) -> str:
        return unescape(text[self.start : self.end], self.depth)

    def lead(self, text: str) -> str:
        """The character before it. Within JSON that may be an escape, so both readings are given."""
        if self.opens:
            return START
        before = text[max(0, self.start - 16) : self.start]
        return before[-1:] + (View(before).text[-1:] if self.depth and "\\" in before else "")

    def edit(self, replacement: str) -> Edit:
        """A number's replacement needs quotes, to keep the JSON around it valid."""
        if self.is_number:
            replacement = escape(f'"{replacement}"', self.depth - 1)
        return self.start, self.end, replacement
