"""A place to replace in a source text."""

from typing import NamedTuple

from coatcheck.spans import Span
from coatcheck.text.json_leaves import escape, unescape


class Written(NamedTuple):
    """A token, and how the model spelled it."""

    token: str
    spelling: str


class Hit(NamedTuple):
    """A span of the source text, with the layers of JSON around it."""

    start: int
    end: int
    type: str
    score: float = 1.0
    providers: tuple[str, ...] = ()
    depth: int = 0
    is_number: bool = False
    written: Written | None = None
    """Set where the value was restored into a reply, which has now come back."""

    @property
    def span(self) -> Span:
        return Span(self.start, self.end, self.type, self.score, self.providers)

    def value(self, text: str) -> str:
        source = text[self.start : self.end]
        return unescape(source, self.depth) if self.depth else source

    def spell(self, replacement: str) -> str:
        """A number's replacement needs quotes, to keep the JSON around it valid."""
        return escape(f'"{replacement}"', self.depth - 1) if self.is_number else replacement
