"""Gives a rule's `\\b` the word boundaries of every script. RE2's own know ASCII letters only.

RE2 cannot look around, so the text gets a mark at each boundary. In the pattern, `\\b` becomes that mark, and
all that matches a character may step over marks.
"""

import re

import numpy as np

from coatcheck.text.words import LETTER, codes_of, cuts_of, kinds_of, text_of

# Unicode keeps it for a program's own use.
_MARK = "\ufdd0"
_QUOTED = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\.", re.DOTALL)
_ELEMENT = re.compile(
    r"""(?P<structure> \(\?P?<\w+> | \(\?[\w-]*[:)] | [()|*+?^] | \{\d+(?:,\d*)?\} | \\[AB] )
      | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\.  # an escape
      | \[ \^? \]? (?: \[:\^?\w+:\] | \\. | [^\]] )* \]          # a class
      | .
    """,
    re.VERBOSE | re.DOTALL,
)


def for_marked_text(pattern: str) -> str | None:
    """Takes a valid pattern. `None` if it has no `\\b`."""
    elements = list(_ELEMENT.finditer(_QUOTED.sub(_unquoted, pattern)))
    if not any(element[0] == r"\b" for element in elements):
        return None
    return "".join(map(_rewritten, elements))


def _unquoted(escape: re.Match[str]) -> str:
    if escape[1] is None:
        return escape[0]
    return "".join(f"\\x{{{ord(character):x}}}" for character in escape[1])


def _rewritten(element: re.Match[str]) -> str:
    if element["structure"]:
        return element[0]
    return _MARK if element[0] == r"\b" else f"(?:{_MARK}{{0,2}}{element[0]})"


class MarkedText:
    def __init__(self, source: str) -> None:
        self._source = source
        codes = codes_of(source)
        kinds = kinds_of(codes)
        self._cuts = cuts_of(kinds)
        in_word = np.pad(kinds >= LETTER, 1).astype(np.uint8)
        # Where no spaces are used there are two marks, so that one match can end and the next begin.
        marks = self._cuts * (in_word[:-1] + in_word[1:])
        self._places = np.cumsum(marks + 1, dtype=np.intp) - 1
        """Where each offset of the source is in `text`, after its marks."""
        marked = np.full(self._places[-1], ord(_MARK), "<u4")
        marked[self._places[:-1]] = codes
        self.text = text_of(marked)

    def source_range(self, start: int, end: int) -> tuple[int, int]:
        return int(self._places.searchsorted(start)), int(self._places.searchsorted(end))

    def cuts_a_word(self, start: int, end: int) -> bool:
        """Whether a range of the source stops within a word, at a letter that RE2 does not take for one."""
        first, last = self._source[start : start + 1], self._source[end - 1 : end]
        return not ((first.isascii() or self._cuts[start]) and (last.isascii() or self._cuts[end]))
