"""Joins lines that only the page's width broke, so that no name or number stays cut in two."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

from coatcheck_proxy.documents.formats.pdf.pieces import HYPHEN, Piece

T = TypeVar("T")

_CODE = re.compile(r"(?=\S*[0-9@/_]|\S*[a-z]\.[a-z])\S{10,}")
_NUMBER = re.compile(r"[0-9A-Z./-]*[0-9][0-9A-Z./-]*")
_HYPHENATED = re.compile(f"(?<![^\\s(])([^\\W\\d_]+){HYPHEN}([^\\W\\d_]+)(?=[.,;:!?)]*(?:\\s|$))")
_ITEM = re.compile(r"•|[-–] |\(?\w{1,2}[.)] |[A-Z][\w ]{1,30}: ")
_WITHOUT_SPACES = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")
_WORDS_IN_A_FULL_LINE, _LETTERS_IN_A_FULL_LINE = 3, 15
# In sizes of the font: space between lines that parts two paragraphs, unless all lines have it.
_APART, _FAR_APART = 0.55, 1.6
# The margin is where the longest line nearby ends.
_NEARBY = 3


def cell_text(cell: Sequence[Piece]) -> str:
    text, is_a_number = cell[0].text, _is_a_cut_number(cell)
    for above, below in pairwise(cell):
        text += below.text if is_a_number or _is_cut(above, below) else f" {below.text}"
    return _without_hyphens(text)


def _is_a_cut_number(cell: Sequence[Piece]) -> bool:
    if len(cell[-1].text) >= len(cell[0].text) or any(line.after == "space" for line in cell[:-1]):
        return False
    return all(_NUMBER.fullmatch(line.text) for line in cell)


def prose_text(lines: Sequence[Piece]) -> str:
    gaps = [(below.top - above.bottom) / above.height for above, below in pairwise(lines)]
    paragraphs = [[lines[0]]]
    for index, gap in enumerate(gaps):
        # The step up to the next column is no gap, as a sentence may go on there.
        usual = min(map(abs, _around(gaps, index)))
        if gap > min(max(_APART, usual + _APART / 2), _FAR_APART):
            paragraphs.append([])
        paragraphs[-1].append(lines[index + 1])
    return _without_hyphens("\n\n".join(map(_paragraph, paragraphs)))


def _paragraph(lines: list[Piece]) -> str:
    # Records and items of a list may fill their lines too, but each begins anew.
    is_running = any(line.text[0].islower() for line in lines[1:])
    parts = [lines[0].text]
    for index, (above, below) in enumerate(pairwise(lines)):
        margin = max(line.right for line in _around(lines, index) if line.shares_a_column(above))
        parts += (_between(above, below, margin, is_running), below.text)
    return "".join(parts)


def _around(items: Sequence[T], index: int) -> Sequence[T]:
    return items[max(0, index - _NEARBY) : index + _NEARBY]


def _between(above: Piece, below: Piece, margin: float, is_running: bool) -> str:
    if above.text.endswith(HYPHEN):
        return ""
    letter = (below.right - below.left) / len(below.text)
    if len(above.text) < _LETTERS_IN_A_FULL_LINE or _ITEM.match(below.text):
        return "\n"
    if _WITHOUT_SPACES.match(above.text[-1]):
        return "" if above.right + 2 * letter > margin else "\n"
    if above.right + letter * (len(below.text.partition(" ")[0]) + 2) < margin:
        return "\n"  # the next word would have fitted
    if _ends_in_a_joint(above):
        return ""
    is_wrapped = above.text.count(" ") + 1 >= _WORDS_IN_A_FULL_LINE and (is_running or above.after == "space")
    return " " if is_wrapped else "\n"


def _ends_in_a_joint(line: Piece) -> bool:
    return line.after != "space" and line.text.endswith(("-", "/")) and line.text[-2:-1].isalnum()


def _is_cut(above: Piece, below: Piece) -> bool:
    """A narrow cell breaks a long address or number at any letter."""
    if above.text.endswith(HYPHEN) or _ends_in_a_joint(above):
        return True
    if above.after == "space" or not _CODE.fullmatch(above.text) or "@" in set(above.text) & set(below.text):
        return False
    # Two numbers of the same length are a list. And a word with a capital begins another line.
    is_a_list = len(below.text) >= len(above.text) and not any(map(str.isalpha, below.text))
    return not is_a_list and not below.text.partition(" ")[0].rstrip(":,").istitle()


def _without_hyphens(text: str) -> str:
    """One that splits a word goes. One in a double name, an address or a number stays."""
    if HYPHEN not in text:
        return text
    text = _HYPHENATED.sub(lambda word: word[1] + word[2] if word[2].islower() else word[0], text)
    return text.replace(HYPHEN, "-")
