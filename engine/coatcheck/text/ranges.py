"""Stretches of a text."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

Range = tuple[int, int]


def covered(start: int, end: int, ranges: Sequence[tuple[Any, ...]]) -> bool:
    """Whether one of the sorted, disjoint ranges holds all of this one."""
    index = bisect_right(ranges, start, key=lambda r: r[0]) - 1
    return bool(index >= 0 and end <= ranges[index][1])
