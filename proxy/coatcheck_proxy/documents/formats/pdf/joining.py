"""Joins lines that only the page's width broke, so that no name or number stays cut in two."""

import re
from collections.abc import Sequence
from itertools import pairwise

from coatcheck_proxy.documents.formats.pdf.pieces import HYPHEN, Piece

_CODE = re.compile(r"(?=\S*[0-9@/])\S{10,}")
_HYPHENATED = re.compile(f"(?<![^\\s(])([^\\W\\d_]+){HYPHEN}([^\\W\\d_]+)(?=[.,;:!?)]*(?:\\s|$))")
_ITEM = re.compile(r"•|[-–] |\(?\w{1,2}[.)] |[\w ]{1,30}: ")
_WORDS_IN_A_FULL_LINE = 4
# In heights of a line: the space that parts two paragraphs.
_APART = 0.5


def cell_text(cell: Sequence[Piece]) -> str:
    text = cell[0].text
    for above, below in pairwise(cell):
        text += below.text if _is_cut(above, below) else f" {below.text}"
    return _without_hyphens(text)


def prose_text(lines: Sequence[Piece]) -> str:
    margin = max(line.right for line in lines)
    parts = [lines[0].text]
    for above, below in pairwise(lines):
        gap = (below.top - above.bottom) / max(above.height, 1)
        if above.text.endswith(HYPHEN) or (above.text.endswith("-") and _wraps(above, below, margin)):
            between = ""
        elif gap < 2 * _APART and _wraps(above, below, margin) and (gap < _APART or above.text[-1] != "."):
            between = " "
        else:
            between = "\n\n" if gap > _APART else "\n"
        parts += (between, below.text)
    return _without_hyphens("".join(parts))


def _wraps(above: Piece, below: Piece, margin: float) -> bool:
    """Whether the next word would not have fitted on the line."""
    if above.text.count(" ") + 1 < _WORDS_IN_A_FULL_LINE or _ITEM.match(below.text):
        return False
    word = below.text.partition(" ")[0]
    return above.right + (below.right - below.left) * (len(word) + 2) / len(below.text) > margin


def _is_cut(above: Piece, below: Piece) -> bool:
    """A narrow cell breaks a long address or number at any letter."""
    if above.text.endswith(HYPHEN) or (above.text.endswith("-") and not above.text.endswith(" -")):
        return True
    if above.ends_in_space or ("@" in above.text and "@" in below.text):
        return False
    is_code = _CODE.fullmatch(above.text) or (
        "@" in below.text and "." in above.text and " " not in above.text
    )
    # Two numbers of the same length are a list, and not one number.
    return bool(is_code) and len(below.text) != len(above.text)


def _without_hyphens(text: str) -> str:
    """One that splits a word goes. One in a double name, an address or a number stays."""
    if HYPHEN not in text:
        return text
    text = _HYPHENATED.sub(lambda word: word[1] + word[2] if word[2].islower() else word[0], text)
    return text.replace(HYPHEN, "-")
