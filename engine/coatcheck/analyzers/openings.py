"""Tells quickly at which of a text's words a term may begin.

Looking every word up in a large dictionary would wait for main memory each time. So the first words of each
term set a bit in a small table, and all words of a text are tried against that at once.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from hashlib import blake2s

import numpy as np
from numpy.typing import NDArray

from coatcheck.text.words import GAP, TABLE_SIZE, Codes, Words, kinds_of, without_case

_WORDS = 3
# With this much room, one word in a hundred passes for nothing.
_BYTES_PER_TERM = 32
# Any large odd number spreads another over all 32 bits.
_SPREAD = np.uint32(0x9E3779B1)
_MASKS = np.array([1 << bit for bit in range(8)], np.uint8)


class Openings:
    def __init__(self, terms: int) -> None:
        self._bits = np.zeros(terms * _BYTES_PER_TERM, np.uint8)

    def add(self, words: Words, firsts: Sequence[int], counts: Sequence[int]) -> None:
        """Takes the index of each term's first word, and how many it has."""
        rows = np.minimum(counts, _WORDS) - 1
        np.bitwise_or.at(self._bits, *self._places(_runs(words)[rows, firsts]))

    def find(self, words: Words) -> list[int]:
        """The indexes of the words at which a term may begin."""
        places, masks = self._places(_runs(words))
        passing = np.bitwise_or.reduce(self._bits.take(places) & masks)
        return list(passing.nonzero()[0].tolist())

    def _places(self, hashes: Codes) -> tuple[Codes, NDArray[np.uint8]]:
        return hashes % len(self._bits), _MASKS.take(hashes >> 29)


def _runs(words: Words) -> Codes:
    """Row `n` has, for each word, a hash of it and the `n` words after it."""
    letters, initials = _numbers()
    # The initial tells most anagrams apart.
    hashes = initials.take(words.codes.take(words.starts), mode="clip")
    hashes += np.add.reduceat(letters.take(words.codes, mode="clip"), words.starts, dtype=np.uint32)
    runs = np.zeros((_WORDS, len(hashes)), np.uint32)
    runs[0] = hashes
    for n in range(1, _WORDS):
        runs[n, :-n] = runs[n - 1, :-n] * _SPREAD + hashes[n:]
    return runs


@cache
def _numbers() -> tuple[Codes, Codes]:
    """What each character adds to its word's hash, and what more as its initial.

    They go by its plain letters, so `ß` adds as much as `SS`, and an accent nothing, however it is written.
    """
    letters, initials = np.zeros((2, TABLE_SIZE), np.uint32)
    for code in np.flatnonzero(kinds_of(np.arange(TABLE_SIZE, dtype=np.uint32)) != GAP).tolist():
        parts = unicodedata.normalize("NFD", without_case(chr(code)))
        if numbers := [_number(part) for part in parts if not unicodedata.combining(part)]:
            letters[code], initials[code] = sum(numbers) % 2**32, numbers[0]
    return letters, initials * _SPREAD


def _number(letter: str) -> int:
    return int.from_bytes(blake2s(letter.encode(errors="surrogatepass"), digest_size=4).digest())
