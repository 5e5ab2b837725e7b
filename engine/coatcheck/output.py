"""What happens to personal data in a reply that is not going back to its owner."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from coatcheck.detection.detector import Scan
from coatcheck.detection.hits import Hit
from coatcheck.detection.overlaps import cut
from coatcheck.errors import BlockedError
from coatcheck.events import Crossing, notify
from coatcheck.session import Session
from coatcheck.spans import Span
from coatcheck.text.edits import Edit
from coatcheck.text.ranges import Range
from coatcheck.tokens.shape import Original, Permit, find_tokens


@dataclass(frozen=True, slots=True)
class OutputPolicy:
    action: Literal["allow", "tokenize", "redact", "block"] = "allow"
    restore: bool | Collection[str] | None = None
    """Which of the caller's own values go back. `None` is all under `allow`, and none otherwise."""

    def restores(self, original: Original) -> bool:
        if self.restore is None:
            return self.action == "allow"
        return self.restore if isinstance(self.restore, bool) else original.type in self.restore

    def act(self, session: Session, scan: Scan, permits: Sequence[Permit]) -> list[list[Edit]]:
        """The edits to each of a reply's texts. Tokens that a text's permit lets go back are left for that.

        It runs before restoring, so that it never touches a restored value.
        """
        if self.action == "allow":
            return [[] for _ in scan.passages]
        held = session.originals()
        removed: dict[str, str] = {}
        edits: list[list[Edit]] = []
        for (text, _, _), hits, permit in zip(scan.passages, session.find(scan), permits, strict=True):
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
                    new = session.token(value, hit.type, restorable=False)
                changes.append(hit.edit(new))
            edits.append(sorted(changes))
        if removed:
            counts = dict(Counter(removed.values()))
            blocked = self.action == "block"
            notify(session.observer, Crossing("output", "blocked" if blocked else "protected", counts))
            if blocked:
                raise BlockedError(
                    f"The reply holds personal data ({', '.join(sorted(counts))}), and `output.action` is `block`."
                )
        return edits


def _outside(text: str, hits: Sequence[Hit], tokens: Sequence[Range]) -> Iterator[Hit]:
    """An analyzer can take a token whose case the model changed for a name."""
    for hit in hits:
        for piece in cut(text, Span(*hit[:5]), tokens):
            # Within JSON a cut can fall inside an escape, which must stay whole.
            start = piece.start
            if hit.depth and start > hit.start and text[start - 1] == "\\":
                while text[start - 1] == "\\":
                    start -= 1
            yield hit._replace(start=start, end=piece.end)
