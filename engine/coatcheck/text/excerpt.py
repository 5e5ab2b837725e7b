"""A text with parts left out, and the way back to its source."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from coatcheck.text.ranges import Range


class Excerpt:
    """`text` is the kept stretches of `source`, one after another."""

    __slots__ = ("_kept", "_starts", "text")

    def __init__(self, source: str, kept: list[Range], glue: Iterable[str] | None = None) -> None:
        """`glue` has, for each stretch, what to write after it."""
        pieces = [source[start:end] for start, end in kept]
        if glue is not None:
            pieces = [piece + after for piece, after in zip(pieces, glue, strict=True)]
        self.text = "".join(pieces)
        self._kept = kept
        self._starts = [0, *accumulate(map(len, pieces))]

    def source_ranges(self, start: int, end: int) -> list[Range]:
        """One range for each stretch that `text[start:end]` touches, less the white space at a cut."""
        ranges = []
        for index in range(bisect_right(self._starts, start) - 1, len(self._kept)):
            offset = self._starts[index]
            if offset >= end:
                break
            source_start, source_end = self._kept[index]
            first, last = max(start, offset), min(end, offset + source_end - source_start)
            piece = self.text[first:last]
            if first > start:
                first += len(piece) - len(piece.lstrip())
            if last < end:
                last -= len(piece) - len(piece.rstrip())
            if first < last:
                ranges.append((source_start + first - offset, source_start + last - offset))
        return ranges


def without(source: str, holes: list[Range]) -> Excerpt:
    """The source less some sorted, disjoint ranges."""
    starts = [0, *(end for _, end in holes)]
    ends = [*(start for start, _ in holes), len(source)]
    return Excerpt(source, [(start, end) for start, end in zip(starts, ends, strict=True) if start < end])
