"""Replacements in a text, and where its offsets end up."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate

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


def offset_map(edits: Sequence[Edit]) -> Callable[[int], int]:
    """Maps old offsets to new ones. One inside a replaced range moves to the replacement's end."""
    starts = [edit[0] for edit in edits]
    growth = list(accumulate(len(new) - (end - start) for start, end, new in edits))

    def moved(offset: int) -> int:
        index = bisect_left(starts, offset) - 1
        return offset if index < 0 else max(offset, edits[index][1]) + growth[index]

    return moved
