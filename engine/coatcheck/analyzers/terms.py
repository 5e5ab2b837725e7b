"""The operator's list of terms, found as whole words in any letter case. Its length does not slow a search."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from coatcheck.analyzers.base import Analyzer, Rank
from coatcheck.analyzers.openings import WORDS, Openings
from coatcheck.errors import ConfigurationError
from coatcheck.spans import Evidence, Passage
from coatcheck.text.decoded import View
from coatcheck.text.words import GAP, codes_of, cuts_of, kinds_of, text_of

MOST_CHARACTERS = 256

# No term holds it, so none matches across it.
_SEPARATOR = "\0"
_LINES_AT_ONCE = 5000
# What folding leaves unequal: Turkish has two letters i, and Greek capitals drop their accents.
_ALIKE = {"ı": "i", "i\u0307": "i", "’": "'"} | dict(zip("άέήίόύώ", "αεηιουω", strict=True))


class Terms(Analyzer):
    """`lines` are the terms. Spaces, dashes and underscores between their words stand for one another."""

    instant = True
    rank = Rank.RULES

    def __init__(self, entity_type: str, lines: Sequence[str]) -> None:
        self.types = frozenset({entity_type})
        self._type = entity_type
        self._is_whole: dict[str, bool] = {}
        """Has the first words of each term, however many, and says whether they are all of one."""
        for number, line in enumerate(lines, 1):
            if len(line) > MOST_CHARACTERS or _SEPARATOR in line:
                raise ConfigurationError(
                    f"line {number} is not text of up to {MOST_CHARACTERS} characters; write one term a line."
                )
        openings = []
        for words in _words_of_terms(lines):
            term = words[0]
            for word in words[1:]:
                self._is_whole.setdefault(term, False)
                term = f"{term} {word}"
            self._is_whole[term] = True
            openings.append(" ".join(words[:WORDS]))
        if not openings:
            raise ConfigurationError("the list holds no term; write one a line, or remove the key.")
        self._openings = Openings(openings)

    def analyze(self, passages: Sequence[Passage]) -> list[list[Evidence]]:
        # All at once, since JSON comes as very many short passages.
        words = _Words(_SEPARATOR.join([passage.text for passage in passages]))
        offsets = list(accumulate([len(passage.text) + 1 for passage in passages], initial=0))
        found: list[list[Evidence]] = [[] for _ in passages]
        for first, last in self._matches(words.folded):
            start, end = words.span(first, last)
            index = bisect_right(offsets, start) - 1
            found[index].append(Evidence(start - offsets[index], end - offsets[index], self._type, 1.0))
        return found

    def _matches(self, folded: str) -> Iterator[tuple[int, int]]:
        """The indexes of each term's first and last word. Terms may overlap."""
        offsets, likely = self._openings.find(folded)
        for first in likely:
            beginning = ""
            for last in range(first, len(offsets)):
                start = offsets.item(last)
                beginning += folded[start : folded.index(" ", start)]
                if beginning not in self._is_whole:
                    break
                if self._is_whole[beginning]:
                    yield first, last
                beginning += " "


class _Words:
    """A text's words. Each sign counts as one, and so does each character of a script that uses no spaces."""

    def __init__(self, text: str) -> None:
        codes = codes_of(text)
        kinds = kinds_of(codes)
        cuts, is_shown = cuts_of(kinds), kinds != GAP
        self._starts = np.flatnonzero(cuts[:-1] & is_shown)
        self._lasts = np.flatnonzero(cuts[1:] & is_shown)
        spaced = np.insert(np.where(is_shown, codes, ord(" ")), self._starts, ord(" "))
        self.folded = _without_case(text_of(spaced)) + " "
        """With spaces around each. Folding changes lengths, but not the number of words."""

    def span(self, first: int, last: int) -> tuple[int, int]:
        return int(self._starts[first]), int(self._lasts[last]) + 1


def _words_of_terms(lines: Sequence[str]) -> Iterator[list[str]]:
    for start in range(0, len(lines), _LINES_AT_ONCE):
        # Analyzers are given decoded text, so the terms are decoded too.
        decoded = View(_SEPARATOR.join(lines[start : start + _LINES_AT_ONCE])).text
        for term in _Words(decoded).folded.split(_SEPARATOR):
            if any(map(str.isalnum, term)):
                # Spreadsheets put quotes around a cell, and `Acme Inc.` is also written without its period.
                yield term.lstrip(' "').rstrip(' ".').split()


def _without_case(text: str) -> str:
    if text.isascii():
        return text.lower()
    text = unicodedata.normalize("NFC", text.casefold())
    for spelling, plain in _ALIKE.items():
        text = text.replace(spelling, plain)
    return text
