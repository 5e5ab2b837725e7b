"""In which forms a value is remembered, and whether beyond its conversation."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from coatcheck.detection.known import fold
from coatcheck.detection.spellings import digits_of, name_parts
from coatcheck.text.value_forms import decoded_forms

LOOSELY, EXACTLY, AS_A_PIECE = "value", "secret", "part of a key"
"""How a form counts in all conversations: in any case and with any separators, as it is, or with the key around it."""

# A stretch of a key gives itself away if it holds one of these pieces: any of 15 characters or more does.
PIECE, _STRIDE = 12, 4
KEY_RUN = re.compile(r"[A-Za-z0-9+/_-]+")
_SHORTEST_KEY = 20
# Such as `sk-ant-api03-`, which all keys of a kind share.
_KEY_PREFIX = re.compile(r"(?:[a-z]{1,8}[0-9]{0,2}[-_]){0,3}")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z])|[A-Za-z](?=[0-9])|[0-9](?=[A-Za-z])")
_WORDS = re.compile(r"[a-z/_-]+")

_LONGEST_WORD, _LONGEST_WORD_AS_PASSWORD = 20, 11
# What words seldom have, and letters typed at random mostly do.
_ONE_SOUND = re.compile(r"t?sch|[cpst]h|ng|ck")
_UNPRONOUNCEABLE = re.compile(
    r"[b-df-hj-np-tv-xz]{4}[b-df-hj-np-rtv-xz]|q(?!u)|(?:[jkqvwxz].*){4}|[jqvx][b-df-hj-npqvwxz]"
)


class Form(NamedTuple):
    context: str
    text: str
    type: str


def in_conversation(name: str) -> str:
    return f"value in {name}"


def is_ordinary(value: str, type_: str) -> bool:
    """A word, or a number of up to three digits: text that means something else in other conversations."""
    if value.isdigit():
        return len(value) <= 3
    if not value.isalpha() or type_ != "SECRET":
        return value.isalpha() and len(value) <= _LONGEST_WORD
    plain_case = value[1:] == value[1:].lower() or value.isupper()
    sounds = _ONE_SOUND.sub("s", value.lower())
    return plain_case and len(value) <= _LONGEST_WORD_AS_PASSWORD and not _UNPRONOUNCEABLE.search(sounds)


def forms_of(value: str, type_: str, conversation: str, *, everywhere: bool) -> Iterator[Form]:
    """An ordinary value never counts `everywhere`, so that no false alarm spreads."""
    here = in_conversation(conversation)
    for text in decoded_forms(value):
        if len(text) < 2:
            continue
        if type_ == "PERSON":
            yield from (Form(here, part, type_) for part in name_parts(text))
        if not everywhere or is_ordinary(text, type_):
            yield Form(here, text, type_)
        elif type_ == "SECRET":
            yield Form(EXACTLY, text, type_)
            yield from (Form(AS_A_PIECE, piece, type_) for piece in _pieces(text))
        else:
            yield Form(LOOSELY, fold(text), type_)
            if digits := digits_of(text):
                yield Form(LOOSELY, digits, type_)


def _pieces(secret: str) -> Iterator[str]:
    """Of its random stretches only: the words of a passphrase or an address also stand in other text."""
    for whole in KEY_RUN.findall(secret):
        run = _KEY_PREFIX.sub("", whole, count=1)
        if (
            len(whole) >= _SHORTEST_KEY
            and len(run) >= PIECE
            and 5 * len(_CHANGE_OF_KIND.findall(run)) > len(run)
        ):
            for at in (*range(0, len(run) - PIECE, _STRIDE), len(run) - PIECE):
                piece = run[at : at + PIECE]
                if len(set(piece)) > 2 and not _WORDS.fullmatch(piece):
                    yield piece
