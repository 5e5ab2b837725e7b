"""The shape of a token, and finding a session's own tokens in a model's text."""

import re
import string
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from coatcheck.text.decoded import View
from coatcheck.text.json_leaves import is_escaped, unescape
from coatcheck.text.ranges import Range

SUFFIX_LENGTH = 8
TOKEN_CHARACTERS = string.ascii_letters + string.digits + "_\\"
"""All that can be part of a token as a model spells it."""

_ANY_SUFFIX = re.compile(r"_(?=([A-Za-z0-9]{8}))")
_EXACT_SUFFIX = re.compile(r"_(?![0-9]{8})[a-z0-9]{8}")
_TOKEN_END = re.compile(r"_(?<=[A-Z0-9]_)[a-z0-9]{8}")
_LONGEST_TOKEN = 128 + 1 + SUFFIX_LENGTH
_ANY_BEGINNING = re.compile(r"[A-Z][A-Z0-9_]*+[a-z0-9]{0,8}\Z")
_WHOLE_SECRET = re.compile(r"(?<![A-Z])(?<![A-Z]_)SECRET_.{8}(?![a-z0-9])")


def make_token(type_: str, suffix: str) -> str:
    return f"{type_}_{suffix}"


def token_pattern(type_: str) -> str:
    """A regular expression for the tokens of one type, as they are made."""
    return rf"(?<![A-Z]_){type_}_[a-z0-9]{{{SUFFIX_LENGTH}}}"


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
    escapes: int = 0
    """For a value from JSON that stood in prose: the layers of escapes that `value` still has."""

    @property
    def plain(self) -> str:
        return unescape(self.value, self.escapes) if is_escaped(self.value, self.escapes) else self.value

    def after(self, character: str) -> str:
        """An encoded value goes back as it came only into a like place. Elsewhere it is decoded."""
        # A secret may hold anything, so what looks like an escape in it is part of it.
        if not self.leads or character in self.leads or self.type == "SECRET":
            return self.plain
        return View(self.plain).text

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


def unfinished_token(text: str) -> int:
    """Where a token-shaped word may be starting at the end of the text; its length if none can be."""
    found = _ANY_BEGINNING.search(text, max(0, len(text) - _LONGEST_TOKEN))
    return found.start() if found else len(text)


def may_hold_tokens(text: str) -> bool:
    return _TOKEN_END.search(text) is not None


def find_tokens(text: str, originals: Mapping[str, Original]) -> Iterator[tuple[int, int, Original]]:
    """Forgives a change of case and Markdown-escaped underscores, and nothing else."""
    if "_" not in text:
        return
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
