"""What happens to personal data in a reply that is not going back to its owner."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from coatcheck.detection.hits import Hit
from coatcheck.detection.overlaps import cut
from coatcheck.errors import BlockedError
from coatcheck.events import Crossing, notify
from coatcheck.text.edits import Edit
from coatcheck.text.ranges import Range
from coatcheck.tokenizer import Hits, Tokenizer
from coatcheck.tokens.finding import find_tokens
from coatcheck.tokens.shape import Original, Permit


@dataclass(frozen=True, slots=True)
class OutputPolicy:
    action: Literal["allow", "tokenize", "redact", "block"] = "allow"
    restore: bool | Collection[str] | None = None
    """Which of the caller's own values go back. `None` is all under `allow`, and none otherwise."""

    def restores(self, original: Original) -> bool:
        if self.restore is None:
            return self.action == "allow"
        return self.restore if isinstance(self.restore, bool) else original.type in self.restore

    def act(
        self, tokenizer: Tokenizer, texts: Sequence[str], found: Sequence[Hits], permits: Sequence[Permit]
    ) -> list[list[Edit]]:
        """The edits to each of a reply's texts. Tokens that a text's permit lets go back are left for that.

        It runs before restoring, so that it never touches a restored value.
        """
        held = tokenizer.originals()
        removed: dict[str, str] = {}
        edits: list[list[Edit]] = []
        for text, hits, permit in zip(texts, found, permits, strict=True):
            tokens = list(find_tokens(text, held))
            changes = [(start, end, f"[{o.type}]") for start, end, o in tokens if not permit(o)]
            removed |= {o.value: o.type for _, _, o in tokens if not permit(o)}
            if self.action == "tokenize":
                changes = []
            for hit in _outside(text, hits, [(start, end) for start, end, _ in tokens]):
                value = hit.value(text)
                removed[value] = hit.type
                new = f"[{hit.type}]"
                if self.action == "tokenize":
                    new = tokenizer.passing_token(value, hit.type)
                changes.append((hit.start, hit.end, hit.spell(new)))
            edits.append(sorted(changes))
        if removed:
            counts = dict(Counter(removed.values()))
            blocked = self.action == "block"
            notify(tokenizer.observer, Crossing("output", "blocked" if blocked else "protected", counts))
            if blocked:
                raise BlockedError(
                    f"The reply holds personal data ({', '.join(sorted(counts))}), and `output.action` is `block`."
                )
        return edits


def _outside(text: str, hits: Sequence[Hit], tokens: Sequence[Range]) -> Iterator[Hit]:
    """An analyzer can take a token whose case the model changed for a name."""
    for hit in hits:
        for piece in cut(text, hit.span, tokens):
            # Within JSON a cut can fall inside an escape, which must stay whole.
            start = piece.start
            if hit.depth and start > hit.start and text[start - 1] == "\\":
                while text[start - 1] == "\\":
                    start -= 1
            yield hit._replace(start=start, end=piece.end)
