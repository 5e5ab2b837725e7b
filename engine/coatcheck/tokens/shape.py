"""The shape of a token, and finding a session's own tokens in a model's text."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from coatcheck.text.decoded import View
from coatcheck.text.ranges import Range

SUFFIX_LENGTH = 8
START = "\0"
"""Stands for the character before the start of a text or of a JSON string."""

_ANY_SUFFIX = re.compile(r"_(?=([A-Za-z0-9]{8}))")
_EXACT_SUFFIX = re.compile(r"_(?![0-9]{8})[a-z0-9]{8}")
_TOKEN_END = re.compile(r"_(?<=[A-Z0-9]_)[a-z0-9]{8}")
_WHOLE_SECRET = re.compile(r"(?<![A-Z])(?<![A-Z]_)SECRET_.{8}(?![a-z0-9])")


def type_of(token: str) -> str:
    return token[: -SUFFIX_LENGTH - 1]


def suffix_of(token: str) -> str:
    return token[-SUFFIX_LENGTH:]


class Original(NamedTuple):
    """A value and its token. `number` says that it was only ever seen as a JSON number."""

    token: str
    value: str
    number: bool = False
    leads: str = ""
    """For a value in an encoding, such as `O&#39;Brien`: the characters that it was seen after."""

    def after(self, character: str) -> str:
        """An encoded value goes back as it came only into a like place. Elsewhere it is decoded."""
        # A secret may hold anything, so what looks like an escape in it is part of it.
        if not self.leads or character in self.leads or self.type == "SECRET":
            return self.value
        return View(self.value).text

    @property
    def type(self) -> str:
        return type_of(self.token)

    def __repr__(self) -> str:
        return f"Original({self.token})"


Permit = Callable[[Original], bool]
"""Says whether an original may go back."""


def by_suffix(originals: Iterable[Original]) -> dict[str, Original]:
    """The form in which `find_tokens` takes them."""
    return {suffix_of(original.token): original for original in originals}


def permit_types(types: Collection[str] | None) -> Permit:
    return lambda original: types is None or original.type in types


def token_ranges(text: str, types: tuple[str, ...]) -> list[Range]:
    """Where token-shaped words are, whoever made them. `types` is sorted longest first.

    `SUPER_SECRET_passw0rd` only ends like one, and is the kind of password that people choose.
    """
    ranges = []
    for suffix in _EXACT_SUFFIX.finditer(text):
        at = suffix.start()
        if text.endswith(types, 0, at):
            name = next(name for name in types if text.endswith(name, 0, at))
            if name != "SECRET" or _WHOLE_SECRET.match(text, at - len(name)):
                ranges.append((at - len(name), suffix.end()))
    return ranges


def may_hold_tokens(text: str) -> bool:
    return _TOKEN_END.search(text) is not None


def find_tokens(text: str, originals: Mapping[str, Original]) -> Iterator[tuple[int, int, Original]]:
    """Forgives a change of case and Markdown-escaped underscores, and nothing else."""
    position = 0
    for suffix in _ANY_SUFFIX.finditer(text):
        original = originals.get(suffix[1].lower())
        if original is not None:
            at, name = suffix.start(), original.type
            if head := _head(name).search(text, max(position, at - 2 * len(name) - 1), at):
                position = suffix.end(1)
                yield head.start(), position, original


@lru_cache(maxsize=1024)
def _head(name: str) -> re.Pattern[str]:
    return re.compile(name.replace("_", r"\\?_") + r"\\?\Z", re.IGNORECASE | re.ASCII)
