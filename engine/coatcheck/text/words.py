"""Where words begin and end, in any script."""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]
Kinds = NDArray[np.uint8]

GAP, SIGN, LETTER, UNSPACED = range(4)
"""Spaces and dashes; other punctuation; letters, marks and digits; and those of scripts that use no spaces."""

TABLE_SIZE = 0x20001
"""Of a table of characters. The last one stands for the higher planes, which hold only Chinese ones."""

# What folding leaves unequal: Turkish has two letters i, and Greek capitals drop their accents.
_ALIKE = str.maketrans("ı’άέήίόύώ", "i'αεηιουω")


class Words:
    """A text's words. Each sign counts as one, and so does each character of a script that uses no spaces."""

    def __init__(self, text: str) -> None:
        self.codes = codes_of(text)
        kinds = kinds_of(self.codes)
        cuts, is_shown = cuts_of(kinds), kinds != GAP
        self.starts = (cuts[:-1] & is_shown).nonzero()[0]
        self.ends = (cuts[1:] & is_shown).nonzero()[0] + 1


def without_case(word: str) -> str:
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word.casefold()).translate(_ALIKE).replace("i\u0307", "i")


def codes_of(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def text_of(codes: Codes) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def kinds_of(codes: Codes) -> Kinds:
    return _kinds().take(codes, mode="clip")


def cuts_of(kinds: Kinds) -> NDArray[np.bool_]:
    """For each offset up to the text's length, whether it is outside a run of letters."""
    is_letter = kinds == LETTER
    cuts = np.ones(len(kinds) + 1, np.bool_)
    cuts[1:-1] = ~(is_letter[:-1] & is_letter[1:])
    return cuts


@cache
def _kinds() -> Kinds:
    return np.array([_kind(chr(code)) for code in range(TABLE_SIZE)], np.uint8)


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace() or category in ("Pd", "Pc"):
        return GAP
    if category[0] not in "LMN":
        return SIGN
    thai_to_burmese, khmer = "\u0e00" <= character <= "\u109f", "\u1780" <= character <= "\u17ff"
    is_east_asian = unicodedata.east_asian_width(character) == "W"
    return UNSPACED if thai_to_burmese or khmer or is_east_asian else LETTER
