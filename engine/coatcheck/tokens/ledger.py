"""One session's map between tokens and originals."""

import hashlib
import hmac
import re
import string
from collections.abc import Iterable
from itertools import count

from coatcheck.text.decoded import View
from coatcheck.tokens.shape import Original, suffix_of

_ESCAPE = re.compile(r"[%&\\]")
_ALPHABET = string.ascii_lowercase + string.digits
_PAIRS = [first + second for first in _ALPHABET for second in _ALPHABET]


class Ledger:
    """Not thread-safe: its session holds the lock."""

    def __init__(self, key: bytes, scope: str) -> None:
        scoped = hmac.digest(key, b"token scope:" + scope.encode(errors="surrogatepass"), "sha256")
        self._keyed = hashlib.blake2s(key=scoped, digest_size=12)
        self._by_value: dict[str, Original] = {}
        self.by_suffix: dict[str, Original] = {}
        self.types: dict[str, str] = {}
        """The type that each value was first seen with, by its text with encodings seen through."""
        self.hints: dict[str, str] = {}
        """Known values whose type gives way to the one that this session finds."""

    def learn(self, value: str, type_: str) -> str:
        """The value's one type."""
        return self.types.setdefault(View(value).text, type_)

    def token(self, value: str, type_: str, *, number: bool, lead: str, restorable: bool) -> str:
        before = self._by_value.get(value)
        original = before or Original(self._mint(value, self.learn(value, type_)), value, number)
        if original.number and not number:
            original = original._replace(number=False)
        if lead and _ESCAPE.search(value):
            original = original._replace(leads="".join(dict.fromkeys(original.leads + lead)))
        if restorable and original is not before:
            self._by_value[value] = self.by_suffix[suffix_of(original.token)] = original
        return original.token

    def adopt(self, originals: Iterable[Original], *, earlier: bool) -> None:
        """Takes over tokens that an earlier session made. One that is taken keeps its present meaning."""
        for original in originals:
            self.by_suffix.setdefault(suffix_of(original.token), original)
            (self.types if earlier else self.hints).setdefault(View(original.value).text, original.type)

    def _mint(self, value: str, type_: str) -> str:
        for attempt in count():
            suffix = self._suffix(f"{attempt}:{type_}:{value}")
            token = f"{type_}_{suffix}"
            taken = self.by_suffix.get(suffix)
            # All digits could be mistaken for the number that the token stands for.
            if not suffix.isdigit() and (taken is None or taken[:2] == (token, value)):
                break
        return token

    def _suffix(self, message: str) -> str:
        digest = self._keyed.copy()
        digest.update(message.encode(errors="surrogatepass"))
        high, low = divmod(int.from_bytes(digest.digest()) % 36**8, 36**4)
        return _PAIRS[high // 1296] + _PAIRS[high % 1296] + _PAIRS[low // 1296] + _PAIRS[low % 1296]
