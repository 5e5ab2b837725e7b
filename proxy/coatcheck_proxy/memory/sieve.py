"""A Bloom filter of all anchors, so that the database is asked about only a few offsets of a text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coatcheck_proxy.memory.hashing import ANCHOR, Anchors

# 4 MiB. Each anchor sets two bits of one word. With a million in it, one offset in 150 passes for nothing.
_WORDS = 1 << 20
_MASKS = [1 << first | 1 << second for first in range(32) for second in range(32)]
_MASK_ARRAY = np.array(_MASKS, np.uint32)


class Sieve:
    def __init__(self) -> None:
        self._words = np.zeros(_WORDS, np.uint32)
        self.added = 0
        self.widths: tuple[int, ...] = ()
        """The lengths of values that are shorter than an anchor."""

    def add(self, rows: Sequence[tuple[int, int]]) -> None:
        """Takes anchors with their values' lengths. An anchor is a hash already, so its own bits place it."""
        words = self._words.data
        for anchor, length in rows:
            words[anchor % _WORDS] |= _MASKS[(anchor >> 32) % len(_MASKS)]
            if length < ANCHOR and length not in self.widths:
                self.widths += (length,)
        self.added += len(rows)

    def passing(self, anchors: Anchors) -> NDArray[np.intp]:
        """The indexes of those that may have been added."""
        masks = _MASK_ARRAY.take((anchors >> 32) & (len(_MASKS) - 1))
        passes: NDArray[np.bool_] = self._words.take(anchors & (_WORDS - 1)) & masks == masks
        return passes.nonzero()[0]
