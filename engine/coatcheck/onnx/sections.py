"""Cuts what is too long for a model into windows that overlap, so that nothing is skipped."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from coatcheck.spans import Evidence

# Text is tokenized a section at a time, which bounds memory. The overlap is longer than any name or address.
SECTION = 32_000
SECTION_OVERLAP = 600


class Window(NamedTuple):
    """The model reads `start:end`, and is believed on `first:last`, away from the cut edges."""

    start: int
    end: int
    first: int
    last: int


def windows(length: int, size: int, overlap: int) -> list[Window]:
    """As few windows as can cover `length`, all equally long. Their believed parts tile it exactly."""
    if length <= size:
        return [Window(0, length, 0, length)]
    count = -(-(length - overlap) // (size - overlap))
    size = overlap + -(-(length - overlap) // count)
    starts = [index * (length - size) // (count - 1) for index in range(count)]
    seams = [0, *((left + size + right) // 2 for left, right in pairwise(starts)), length]
    return [Window(start, start + size, *seam) for start, seam in zip(starts, pairwise(seams), strict=True)]


def by_sections(
    texts: Sequence[str], find: Callable[[list[str]], list[list[Evidence]]]
) -> list[list[Evidence]]:
    """What `find` finds in each text, when it is never handed much more than a section at once."""
    results: list[list[Evidence]] = [[] for _ in texts]
    for group in _groups(texts):
        sections = [texts[index][window.start : window.end] for index, window in group]
        for (index, window), found in zip(group, find(sections), strict=True):
            kept = results[index]
            for start, end, label, score in found:
                start, end = start + window.start, end + window.start
                if start < window.last and end > window.first:
                    # A span across a seam is seen from both sides.
                    while kept and kept[-1].end > start and kept[-1].label == label:
                        earlier = kept.pop()
                        start, end = min(start, earlier.start), max(end, earlier.end)
                    kept.append(Evidence(start, end, label, score))
    return results


def _groups(texts: Sequence[str]) -> Iterator[list[tuple[int, Window]]]:
    group: list[tuple[int, Window]] = []
    size = 0
    for index, text in enumerate(texts):
        if text:
            for window in windows(len(text), SECTION, SECTION_OVERLAP):
                group.append((index, window))
                size += window.end - window.start
                if size >= SECTION // 2:
                    yield group
                    group, size = [], 0
    if group:
        yield group
