"""The way back from an edited text's offsets to its source's."""

from collections.abc import Iterable

from coatcheck.text.edits import Edit, OffsetMap


def way_back(edits: Iterable[Edit]) -> OffsetMap:
    undone, growth = [], 0
    for start, end, replacement in edits:
        # Only the length of what stood there counts.
        undone.append((start + growth, start + growth + len(replacement), " " * (end - start)))
        growth += len(replacement) - (end - start)
    return OffsetMap(undone)
