"""Numbers that a transcript spells out: "four one five", "double oh", "sixty one"."""

import re
from itertools import product
from typing import NamedTuple

from coatcheck.text.speech import COMPOUND_NUMBER, LANGUAGES, NUMBER_WORD, NUMBER_WORDS, REPEATS

SIGNS = sorted(
    {
        f"{first}{gap}{second}"
        for language in LANGUAGES
        for first, second in product([*language, *REPEATS], language)
        for gap in (" ", "-", ", ")
        if "o" not in (first, second)
    }
)
"""Two number words side by side. One alone is too common to look at."""

_ITEM = rf"(?:{COMPOUND_NUMBER}|{NUMBER_WORD}|[0-9]{{1,4}}\b)"
_PAUSE = r"(?:[ ,.…-]{1,5}(?:(?:u+[hm]+|e+r+m*|dash|then|and\ then)[ ,]{1,2})?)"
_RUN = re.compile(rf"\b(?:plus )?{_ITEM}(?:{_PAUSE}{_ITEM}){{1,40}}", re.IGNORECASE)
_PART = re.compile(rf"(?P<pause>^|{_PAUSE})(?P<item>{_ITEM}|plus)", re.IGNORECASE)
_ANY_WORD = re.compile(rf"\b{NUMBER_WORD}(?:[ ,-]{{1,2}}{NUMBER_WORD})+", re.IGNORECASE)
_WORD, _FIGURES = re.compile(r"[^\W\d]+"), re.compile("[0-9]+")
_LOOK_BACK = 40
_COUNTING = "01234567891011121314151617181920", "20191817161514131211109876543210", "102030405060708090"


class Spoken(NamedTuple):
    start: int
    end: int
    figures: str
    """The number as it would be written, with a space for each pause."""

    @property
    def is_long(self) -> bool:
        """Nobody reads out so many digits, unless they count or the number is somebody's."""
        digits = self.figures.replace(" ", "")
        return len(digits) >= 9 and len(set(digits)) > 3 and not any(digits in run for run in _COUNTING)


def read_spoken(text: str, sign: int) -> Spoken | None:
    """The number around one of `SIGNS`."""
    position = max(0, sign - _LOOK_BACK)
    while position <= sign:
        run = _RUN.match(text, position)
        if run and run.end() > sign:
            mostly_words = len(_WORD.findall(run[0])) > len(_FIGURES.findall(run[0]))
            return Spoken(position, run.end(), _figures(run[0]) if mostly_words else "")
        position = run.end() if run else position + 1
    return None


def _figures(run: str) -> str:
    figures, repeats, after_tens = "", 1, False
    for part in _PART.finditer(run):
        word = part["item"].lower().replace(" ", "-")
        digits = "+" if word == "plus" else NUMBER_WORDS.get(word, word)
        if part["pause"].strip(" -"):
            figures, after_tens = f"{figures} ", False
        if word in REPEATS:
            repeats, after_tens = REPEATS[word], False
            continue
        if after_tens and len(digits) == 1 and digits != "0":
            figures = figures[:-1]  # "sixty one"
        figures += digits * repeats
        repeats, after_tens = 1, word.endswith("ty")
    return figures


def without_numbers(text: str) -> str:
    """Earlier number words as noughts, so that a label before them is seen to be taken."""
    return _ANY_WORD.sub("0", text)
