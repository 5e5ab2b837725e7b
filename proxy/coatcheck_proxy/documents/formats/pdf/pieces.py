"""A page's text as pieces: runs of words on one line, with no gap in them that could part two cells."""

import ctypes
import math
import re
from dataclasses import dataclass

import pypdfium2.raw as pdfium
from pypdfium2 import PdfTextPage

from coatcheck_proxy.documents import marks

HYPHEN = "\ufffe"
"""PDFium's sign for a hyphen at the end of a line."""

_WORD = re.compile(f"[^\\s{HYPHEN}]+{HYPHEN}?")
_BULLET = re.compile(r"[•◦▪‣●○■·*\ue000-\uf8ff]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
# Gaps, in heights of the line: one that parts cells, and one that not even justified text leaves.
_WIDE, _VERY_WIDE = 0.75, 2.5
# Directions are told apart in steps of this many degrees, so that a slightly crooked scan has one.
_STEP = 15


@dataclass(slots=True, eq=False, repr=False)
class Piece:
    """Its box is turned so that it reads from left to right, and `top` is less than `bottom`."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    direction: int = 0
    order: float = 0
    """Its place in the order in which the page draws, which is most often the order of reading."""
    ends_in_space: bool = False

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def is_level_with(self, other: "Piece") -> bool:
        return abs(self.middle - other.middle) < max(self.height, other.height) / 2


def placed(text: str, box: pdfium.FS_RECTF, direction: int) -> Piece:
    if not direction:
        return Piece(text, box.left, box.right, -box.top, -box.bottom)
    cos, sin = math.cos(math.radians(direction)), math.sin(math.radians(direction))
    corners = [(x, -y) for x in (box.left, box.right) for y in (box.top, box.bottom)]
    along, down = [x * cos + y * sin for x, y in corners], [y * cos - x * sin for x, y in corners]
    return Piece(text, min(along), max(along), min(down), max(down), direction)


class Glyphs:
    def __init__(self, page: PdfTextPage) -> None:
        self._page = page.raw
        self._box = pdfium.FS_RECTF()
        count = page.count_chars()
        self._text: str = page.get_text_range() if count else ""
        if len(self._text) != count:
            # That call skips some glyphs, which would shift all later ones against their boxes.
            codes = (pdfium.FPDFText_GetUnicode(self._page, index) for index in range(count))
            self._text = "".join(map(chr, codes)).replace("\x02", HYPHEN)
        words = self._text.count(" ")
        sample = [gap.start() for gap in re.finditer(" ", self._text)][:: words // 20 + 1]
        # Some programs, such as TeX, draw no spaces. PDFium then makes one up for each gap.
        self._draws_spaces = not all(pdfium.FPDFText_IsGenerated(self._page, index) for index in sample)

    def pieces(self) -> list[Piece]:
        pieces: list[Piece] = []
        last, start, end = None, 0, 0
        for match in _WORD.finditer(self._text):
            word = self._word(match[0], match.start(), match.end() - 1)
            if last and self._goes_on(pieces[-1], last, word, end, match.start()):
                piece = pieces[-1]
                piece.text += " " + word.text
                piece.left, piece.right = min(piece.left, word.left), max(piece.right, word.right)
                piece.top, piece.bottom = min(piece.top, word.top), max(piece.bottom, word.bottom)
            else:
                if last:
                    self._finish(pieces[-1], start, end)
                start = match.start()
                pieces.append(
                    Piece(word.text, word.left, word.right, word.top, word.bottom, word.direction, start)
                )
            last, end = word, match.end()
        if last:
            self._finish(pieces[-1], start, end)
        return pieces

    def _word(self, text: str, first: int, last: int) -> Piece:
        angle = pdfium.FPDFText_GetCharAngle(self._page, first)
        direction = self._direction(first) if angle else 0
        pdfium.FPDFText_GetLooseCharBox(self._page, first, self._box)
        word = placed(text, self._box, direction)
        pdfium.FPDFText_GetLooseCharBox(self._page, last, self._box)
        end = placed("", self._box, direction)
        word.left, word.right = min(word.left, end.left), max(word.right, end.right)
        return word

    def _direction(self, index: int) -> int:
        """That of the baseline. A glyph's own angle would also count a slant that stands in for italics."""
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._page, index, matrix)
        return round(math.degrees(math.atan2(-matrix.b, matrix.a)) / _STEP) * _STEP % 360

    def _goes_on(self, piece: Piece, last: Piece, word: Piece, end: int, start: int) -> bool:
        if word.direction != last.direction or not word.is_level_with(last):
            return False
        if _BULLET.fullmatch(piece.text):
            piece.text = "•"
            return True
        gap = max(word.left - last.right, last.left - word.right)
        if pdfium.FPDFText_IsGenerated(self._page, end):
            if self._draws_spaces and not self._drawn_together(end - 1, start):
                return False
            return gap < _WIDE * word.height
        if gap < _WIDE * word.height:
            return True
        return (
            gap < _VERY_WIDE * word.height
            and self._drawn_together(end - 1, start)
            and not _have_one_pitch(last, word)
        )

    def _drawn_together(self, one: int, other: int) -> bool:
        objects = (pdfium.FPDFText_GetTextObject(self._page, index) for index in (one, other))
        return len({ctypes.cast(drawn, ctypes.c_void_p).value for drawn in objects}) == 1

    def _finish(self, piece: Piece, start: int, end: int) -> None:
        piece.ends_in_space = self._text[end : end + 1] == " " and not pdfium.FPDFText_IsGenerated(
            self._page, end
        )
        # Such glyphs come out as other letters: a cipher that no analyzer reads, but that a model might.
        if all(pdfium.FPDFText_HasUnicodeMapError(self._page, index) == 1 for index in (start, end - 1)):
            piece.text = marks.GARBLED
        piece.text = _CONTROL.sub("\ufffd", piece.text)


def _have_one_pitch(one: Piece, other: Piece) -> bool:
    """In a typewriter's font, a wide gap is several spaces, which line up a table."""
    widths = [(word.right - word.left) / len(word.text) for word in (one, other)]
    return math.isclose(*widths, rel_tol=0.01)
