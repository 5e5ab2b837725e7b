"""Tells quickly at which of a text's words a term may begin.

Looking every word up in a large dictionary would wait for main memory each time. So the first words of
each term set a bit in a small table, and all words of a text are tried against that at once.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coatcheck.text.words import Codes, codes_of

WORDS = 3

# With this much room, one word in a hundred passes for nothing.
_BYTES_PER_TERM = 32
_AT_ONCE = 5000
# Any large odd number spreads a small one over all 32 bits.
_SPREAD = np.uint32(0x9E3779B1)


class Openings:
    """`openings` are the first `WORDS` words of each term, or all if it has fewer, with one space between them."""

    def __init__(self, openings: Sequence[str]) -> None:
        self._bits = np.zeros(len(openings) * _BYTES_PER_TERM, np.uint8)
        for start in range(0, len(openings), _AT_ONCE):
            some = openings[start : start + _AT_ONCE]
            counts = np.array([opening.count(" ") + 1 for opening in some])
            _, hashes = _hashed_words(f" {' '.join(some)} ")
            own = _runs(hashes)[counts - 1, counts.cumsum() - counts]
            np.bitwise_or.at(self._bits, *self._places(own))

    def find(self, text: str) -> tuple[NDArray[np.intp], list[int]]:
        """The offset of each word, and the indexes of those at which a term may begin."""
        offsets, hashes = _hashed_words(text)
        places, masks = self._places(_runs(hashes))
        return offsets, np.flatnonzero((self._bits.take(places) & masks).any(axis=0)).tolist()

    def _places(self, hashes: Codes) -> tuple[Codes, NDArray[np.uint8]]:
        return hashes % len(self._bits), (1 << (hashes >> 29)).astype(np.uint8)


def _hashed_words(text: str) -> tuple[NDArray[np.intp], Codes]:
    """Takes words with spaces around each."""
    codes = codes_of(text)
    is_shown = codes != ord(" ")
    offsets = np.flatnonzero(is_shown[1:] > is_shown[:-1]) + 1
    # A sum over neighbours, not over characters, so that their order counts.
    neighbours = (codes[:-1] * _SPREAD + codes[1:]) * is_shown[:-1] * _SPREAD
    return offsets, np.add.reduceat(neighbours ^ (neighbours >> 15), offsets, dtype=np.uint32)


def _runs(hashes: Codes) -> Codes:
    """Row `n` has, for each word, a hash of it and the `n` words after it."""
    runs = np.tile(hashes, (WORDS, 1))
    for n in range(1, WORDS):
        runs[n, :-n] = runs[n - 1, :-n] * _SPREAD + hashes[n:]
    return runs
