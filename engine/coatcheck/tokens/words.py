"""Made-up words that stand for the words of a name. Models treat them as names, and each is its token's suffix."""

import re

WORD = re.compile(r"[^\s,]+")

# The letters that each of the eight places can have: `Tarvesil`.
_PLACES = ("bdfghjklmnprstvwz", "aeiou", "lnrs", "bdfgkmptv", "aeiou", "dklmnrstv", "aeio", "klmnrs")


def word_of(number: int) -> str:
    letters = []
    for choices in _PLACES:
        number, index = divmod(number, len(choices))
        letters.append(choices[index])
    return "".join(letters)


def in_case_of(model: str, word: str) -> str:
    """The word in capitals or in lower case if the model is, and otherwise as it is."""
    return word.upper() if model.isupper() else word.lower() if model.islower() else word
