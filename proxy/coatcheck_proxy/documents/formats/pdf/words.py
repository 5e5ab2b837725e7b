"""A page's words, each with its place, as PDFium gives them."""

import ctypes
import math
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfTextPage

from coatcheck_proxy.documents import marks
from coatcheck_proxy.documents.formats.pdf.pieces import HYPHEN, Piece

_WORD = re.compile(f"[^\\s{HYPHEN}]+{HYPHEN}?")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
# Directions are told apart in steps of this many degrees, so that a slightly crooked scan has one.
_STEP = 15
_LONGEST_SYMBOL = 2
_LONGEST_FONT_NAME = 128


class _Run(NamedTuple):
    """What the glyphs that one command draws have in common."""

    size: float
    baseline: float
    direction: int
    cos: float
    sin: float
    font: bytes


class Words:
    def __init__(self, page: PdfTextPage) -> None:
        self._owner = page  # which frees the raw page when it goes
        self._page = page.raw
        self._box = pdfium.FS_RECTF()
        self._runs: dict[int, _Run] = {}
        count = page.count_chars()
        self._text: str = page.get_text_range() if count else ""
        if len(self._text) != count:
            # That call skips some glyphs, which would shift all later ones against their boxes.
            codes = (pdfium.FPDFText_GetUnicode(self._page, index) for index in range(count))
            self._text = "".join(map(chr, codes)).replace("\x02", HYPHEN)
        self._text = _CONTROL.sub("\ufffd", self._text)

    def read(self, fonts_with_spaces: set[bytes]) -> list[Piece]:
        """Adds this page's fonts to those in which the document has drawn a space."""
        words = [(self._word(start, end, one), self._runs[one].font) for start, end, one in self._parts()]
        fonts_with_spaces.update(font for word, font in words if word.after == "space")
        if sum(font in fonts_with_spaces for _, font in words) * 2 < len(words):
            # Some programs, such as TeX, draw no spaces. For the others, a gap without one parts two cells.
            for word, _ in words:
                word.after = word.after.replace("gap", "kerning")
        return [word for word, _ in words]

    def _parts(self) -> Iterator[tuple[int, int, int]]:
        """A word that several commands draw comes in as many parts, since they may lie far apart."""
        for match in _WORD.finditer(self._text):
            start, end = match.span()
            command = self._command(start)
            if command == self._command(end - 1):
                yield start, end, command
                continue
            for command, glyphs in groupby(range(start, end), self._command):
                indexes = list(glyphs)
                yield indexes[0], indexes[-1] + 1, command

    def _command(self, index: int) -> int:
        drawn = pdfium.FPDFText_GetTextObject(self._page, index)
        return ctypes.addressof(drawn.contents) if drawn else 0

    def _word(self, start: int, end: int, command: int) -> Piece:
        run = self._runs.get(command) or self._runs.setdefault(command, self._run(start))
        edges = (*self._edges(start, run), *self._edges(end - 1, run))
        text = self._text[start:end]
        # Such glyphs come out as other letters: a cipher that no analyzer reads, but that a model might.
        if self._is_unmapped(start) and self._is_unmapped(end - 1):
            text = marks.GARBLED if len(text) > _LONGEST_SYMBOL else "\ufffd"
        top, after = run.baseline - run.size, self._after(end, command)
        return Piece(text, min(edges), max(edges), top, run.baseline, start, run.direction, after)

    def _is_unmapped(self, index: int) -> bool:
        return bool(pdfium.FPDFText_HasUnicodeMapError(self._page, index) == 1)

    def _after(self, end: int, command: int) -> str:
        following = self._text[end : end + 1]
        if following != " ":
            return "gap" if following.isspace() else ""
        if not pdfium.FPDFText_IsGenerated(self._page, end):
            return "space"
        return "kerning" if self._command(end + 1) == command else "gap"

    def _edges(self, index: int, run: _Run) -> tuple[float, float]:
        box = self._box
        pdfium.FPDFText_GetLooseCharBox(self._page, index, box)
        if not run.direction:
            return box.left, box.right
        along = [x * run.cos - y * run.sin for x in (box.left, box.right) for y in (box.top, box.bottom)]
        return min(along), max(along)

    def _font(self, index: int) -> bytes:
        name = ctypes.create_string_buffer(_LONGEST_FONT_NAME)
        pdfium.FPDFText_GetFontInfo(self._page, index, name, len(name), None)
        return name.value

    def _run(self, index: int) -> _Run:
        matrix, x, y = pdfium.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
        pdfium.FPDFText_GetMatrix(self._page, index, matrix)
        pdfium.FPDFText_GetCharOrigin(self._page, index, x, y)
        size = abs(pdfium.FPDFText_GetFontSize(self._page, index)) * math.hypot(matrix.c, matrix.d)
        direction = round(math.degrees(math.atan2(-matrix.b, matrix.a)) / _STEP) * _STEP % 360
        cos, sin = math.cos(math.radians(direction)), math.sin(math.radians(direction))
        return _Run(max(size, 1), -y.value * cos - x.value * sin, direction, cos, sin, self._font(index))
