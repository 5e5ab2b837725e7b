"""How much one request or reply may hold."""

from dataclasses import dataclass

from coatcheck.errors import LimitError
from coatcheck.text.json_leaves import DEFAULT_NESTING


@dataclass(frozen=True, slots=True)
class Limits:
    characters: int = 4_000_000
    nesting: int = DEFAULT_NESTING
    spans: int = 100_000

    def check_characters(self, characters: int) -> None:
        if characters > self.characters:
            raise LimitError(f"More than {self.characters:,} characters of text; see `limits.characters`.")

    def check_spans(self, spans: int) -> None:
        if spans > self.spans:
            raise LimitError(f"More than {self.spans:,} places to replace; see `limits.spans`.")
