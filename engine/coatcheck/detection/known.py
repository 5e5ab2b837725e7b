"""Finds values that are already known, wherever else they stand alone, in one pass."""

import re
from collections.abc import Mapping

import ahocorasick

from coatcheck.errors import LimitError

# Only beginnings are indexed, so that long values cost no more memory than short ones.
_INDEXED = 12
_UNMISTAKABLE = 8
_NO_LETTER = re.compile(r"[\W\d_]")

# Scripts whose words are not set apart by spaces, or that attach particles to names.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7ff\U00020000-\U0003ffff]"
)


def fold(text: str) -> str:
    """Without case, and with line breaks and the separators of file names as spaces. The length stays the same."""
    text = text.lower() if text.isascii() else text.replace("İ", "i").lower().replace("ς", "σ")
    return text.replace("_", " ").replace("-", " ").replace("+", " ").replace(".", " ").replace("\n", " ")


class KnownValues:
    """Both maps give a value's type. `loose` has the folded form of those values that match in any spelling."""

    def __init__(self, exact: Mapping[str, str], loose: Mapping[str, str] | None = None) -> None:
        self._exact = exact
        self._loose = loose or {}
        lengths: dict[str, set[int]] = {}
        for value in exact:
            lengths.setdefault(fold(value[:_INDEXED]), set()).add(len(value))
        self._automaton = ahocorasick.Automaton()
        for beginning, found in lengths.items():
            self._automaton.add_word(beginning, (len(beginning), found))
        self._automaton.make_automaton()

    def __bool__(self) -> bool:
        return bool(self._exact)

    def find(
        self, text: str, *, whole_words: bool = True, loosely: bool = True
    ) -> list[tuple[int, int, str]]:
        """Start, end and type. Matches may overlap."""
        matches = []
        folded = fold(text)
        budget = 8 * len(text) + 1000
        for last, (indexed, lengths) in self._automaton.iter(folded):
            start = last + 1 - indexed
            budget -= 1
            for length in lengths:
                end = start + length
                budget -= 1 + length // 1024
                if end <= len(text) and (not whole_words or stands_alone(text, start, end)):
                    type_ = self._exact.get(text[start:end])
                    if type_ or (loosely and (type_ := self._loose.get(folded[start:end]))):
                        matches.append((start, end, type_))
            if budget < 0:
                raise LimitError(
                    "The text repeats too many values that begin alike; send less of it at once."
                )
        return matches


def is_whole_word(text: str, start: int, end: int) -> bool:
    return _is_edge(text, start) and _is_edge(text, end)


def stands_alone(text: str, start: int, end: int) -> bool:
    """A whole word, or a long value of more than letters that is glued to one, but not a part of a longer number."""
    if is_whole_word(text, start, end):
        return True
    in_number = (start > 0 and text[start - 1 : start + 1].isdigit()) or (
        end < len(text) and text[end - 1 : end + 1].isdigit()
    )
    return end - start >= _UNMISTAKABLE and not in_number and _NO_LETTER.search(text, start, end) is not None


def _is_edge(text: str, at: int) -> bool:
    if at == 0 or at == len(text):
        return True
    before, after = text[at - 1], text[at]
    if before.isalnum() and after.isalnum():
        return bool(_UNSPACED.search(before + after))
    # The 12 of 12.50 is not a word.
    if after == ".":
        return not (before.isdigit() and text[at + 1 : at + 2].isdigit())
    return not (before == "." and after.isdigit() and text[at - 2 : at - 1].isdigit())
