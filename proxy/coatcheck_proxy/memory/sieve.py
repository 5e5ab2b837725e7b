"""A Bloom filter of all anchors, so that the database is asked about only a few offsets of a text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coatcheck_proxy.memory.hashing import ANCHOR, Anchors

# 4 MiB. With a million anchors in it, one offset in 300 passes for nothing.
_BITS = 1 << 25
_BIT = np.array([1 << n for n in range(8)], np.uint8)


class Sieve:
    def __init__(self) -> None:
        self._bytes = np.zeros(_BITS // 8, np.uint8)
        self.added = 0
        self.widths: tuple[int, ...] = ()
        """The lengths of values that are shorter than an anchor."""

    def add(self, rows: Sequence[tuple[int, int]]) -> None:
        """Takes anchors with their values' lengths."""
        anchors, lengths = np.array(rows, np.int64).T
        # An anchor is a hash already, so its two halves serve as the filter's two.
        bits = np.concatenate([anchors, anchors >> 32]) & (_BITS - 1)
        np.bitwise_or.at(self._bytes, bits >> 3, _BIT[bits & 7])
        self.added += len(rows)
        self.widths = tuple({*self.widths, *lengths[lengths < ANCHOR].tolist()})

    def passing(self, anchors: Anchors) -> NDArray[np.intp]:
        """The indexes of those that may have been added."""
        first = np.flatnonzero(self._has(anchors))
        return first[self._has(anchors[first] >> 32)] if len(first) else first

    def _has(self, hashes: Anchors) -> NDArray[np.bool_]:
        bits = hashes & (_BITS - 1)
        has: NDArray[np.bool_] = (self._bytes[bits >> 3] & _BIT[bits & 7]) != 0
        return has
