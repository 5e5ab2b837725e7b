"""Reads `vocabulary.toml`, which has the words that announce a value, and says what each list is for."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from importlib.resources import files

_LANGUAGES = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text(encoding="utf-8"))
_ACCENT = re.compile("[\u0300-\u036f]")
# Letters that people leave plain, although Unicode sees no accent in them.
_PLAIN_LETTERS = str.maketrans("ıłđø", "ildo")
_GERMAN = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss"})


def words(name: str, strength: str = "") -> list[str]:
    """One list, of all languages together, in every spelling: `words("copulas")`, `words("phone", "clear")`."""
    found: set[str] = set()
    for language in _LANGUAGES.values():
        entries = language.get(name, {}).get(strength, "") if strength else language.get(name, "")
        for entry in entries.split(","):
            found |= _spellings(" ".join(entry.split()))
    return sorted(found - {""})


def _spellings(word: str) -> set[str]:
    spellings = {word, word.replace("'", "’")}
    # Without its accent, a word of one or two letters is another word.
    if not word.isascii() and len(word) > 2:
        bare = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word)))
        spellings |= {bare.translate(_PLAIN_LETTERS), word.translate(_PLAIN_LETTERS), word.translate(_GERMAN)}
    return spellings


def any_of(choices: Iterable[str]) -> str:
    """A pattern for the longest choice that fits, in any letter case.

    `re` tries branches in turn, so they share first letters.
    """
    by_initial: dict[str, list[str]] = {}
    for choice in sorted(choices, key=len, reverse=True):
        by_initial.setdefault(choice[0], []).append(re.escape(choice[1:]))
    # `re` passes over a branch at a glance only if it opens with a letter whose case matters.
    branches = [f"{_either_case(initial)}(?i:{'|'.join(rests)})" for initial, rests in by_initial.items()]
    return f"(?-i:{'|'.join(branches)})"


def _either_case(letter: str) -> str:
    return (
        f"[{letter}{letter.upper()}]" if letter.islower() and len(letter.upper()) == 1 else re.escape(letter)
    )
