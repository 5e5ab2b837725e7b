"""The operator's list of terms, found as whole words in any letter case. Its length does not slow a search."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from coatcheck.analyzers.base import Analyzer, Rank
from coatcheck.analyzers.openings import Openings
from coatcheck.errors import ConfigurationError
from coatcheck.spans import Evidence, Passage
from coatcheck.text.decoded import View
from coatcheck.text.words import Words, without_case

MOST_CHARACTERS = 256

# No term holds it, so none matches across it.
_SEPARATOR = "\0"
_LINES_AT_ONCE = 5000


class Terms(Analyzer):
    """`lines` are the terms. Spaces, dashes and underscores between their words stand for one another."""

    instant = True
    rank = Rank.RULES

    def __init__(self, entity_type: str, lines: Sequence[str]) -> None:
        for number, line in enumerate(lines, 1):
            if len(line) > MOST_CHARACTERS or _SEPARATOR in line:
                raise ConfigurationError(
                    f"line {number} is not text of up to {MOST_CHARACTERS} characters; write one term a line."
                )
        # Spreadsheets put quotes around a cell, and `Acme Inc.` is also written without its period.
        terms = [line.strip().strip('"').rstrip(".") for line in lines if any(map(str.isalnum, line))]
        if not terms:
            raise ConfigurationError("the list holds no term; write one a line, or remove the key.")
        self.types = frozenset({entity_type})
        self._type = entity_type
        self._openings = Openings(len(terms))
        self._is_whole: dict[str, bool] = {}
        """Has the first words of each term, however many, and says whether they are all of one."""
        for start in range(0, len(terms), _LINES_AT_ONCE):
            # Analyzers are given decoded text, so the terms are decoded too.
            self._add(View(_SEPARATOR.join(terms[start : start + _LINES_AT_ONCE])).text + _SEPARATOR)

    def _add(self, text: str) -> None:
        words, firsts, counts = Words(text), [], []
        term, count = "", 0
        for index, (start, end) in enumerate(zip(words.starts.tolist(), words.ends.tolist(), strict=True)):
            if (word := text[start:end]) != _SEPARATOR:
                term, count = f"{term} {without_case(word)}", count + 1
                self._is_whole.setdefault(term, False)
            elif count:
                self._is_whole[term] = True
                firsts.append(index - count)
                counts.append(count)
                term, count = "", 0
        if firsts:
            self._openings.add(words, firsts, counts)

    def analyze(self, passages: Sequence[Passage]) -> list[list[Evidence]]:
        # All at once, since JSON comes as very many short passages.
        offsets = list(accumulate([len(passage.text) + 1 for passage in passages], initial=0))
        found: list[list[Evidence]] = [[] for _ in passages]
        for start, end in self._matches(_SEPARATOR.join([passage.text for passage in passages])):
            index = bisect_right(offsets, start) - 1
            found[index].append(Evidence(start - offsets[index], end - offsets[index], self._type, 1.0))
        return found

    def _matches(self, text: str) -> Iterator[tuple[int, int]]:
        """Terms may overlap."""
        words = Words(text)
        start_of, end_of = words.starts.item, words.ends.item
        for first in self._openings.find(words):
            beginning = ""
            for last in range(first, len(words.starts)):
                beginning = f"{beginning} {without_case(text[start_of(last) : end_of(last)])}"
                if beginning not in self._is_whole:
                    break
                if self._is_whole[beginning]:
                    yield start_of(first), end_of(last)
