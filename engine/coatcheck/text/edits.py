"""Replacements in a text, and where its offsets end up."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

Edit = tuple[int, int, str]
"""Start, end and replacement. Lists of edits are sorted and do not overlap."""


def apply_edits(text: str, edits: Sequence[Edit]) -> str:
    if not edits:
        return text
    parts: list[str] = []
    position = 0
    for start, end, replacement in edits:
        parts += (text[position:start], replacement)
        position = end
    parts.append(text[position:])
    return "".join(parts)


class OffsetMap:
    """Maps a text's offsets to those after its edits, which are added in order."""

    def __init__(self, edits: Iterable[Edit] = ()) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        self._growth = [0]
        self.extend(edits)

    def __len__(self) -> int:
        return len(self._starts)

    def extend(self, edits: Iterable[Edit]) -> None:
        for start, end, replacement in edits:
            self._starts.append(start)
            self._ends.append(end)
            self._growth.append(self._growth[-1] + len(replacement) - (end - start))

    def moved(self, offset: int) -> int:
        """An offset inside a replaced range moves to the replacement's end."""
        before = bisect_left(self._starts, offset)
        return max(offset, self._ends[before - 1]) + self._growth[before] if before else offset
