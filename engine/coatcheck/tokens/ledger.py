"""One session's map between tokens and originals."""

import hashlib
import hmac
import re
import string
from collections.abc import Iterable
from itertools import count

from coatcheck.text.decoded import View
from coatcheck.text.value_forms import decoded_forms
from coatcheck.tokens.shape import Original, make_token, suffix_of

_ESCAPE = re.compile(r"[%&\\]")
_ALPHABET = string.ascii_lowercase + string.digits
_PAIRS = [first + second for first in _ALPHABET for second in _ALPHABET]


class Ledger:
    """Not thread-safe: its session holds the lock."""

    def __init__(self, key: bytes, caller: str, scope: str) -> None:
        self._key = key
        self._caller = caller
        self._by_value: dict[tuple[str, int], Original] = {}
        self.by_suffix: dict[str, Original] = {}
        # All three go by a value's text with its encodings seen through.
        self._types: dict[str, str] = {}
        """The type of each value's first token."""
        self._found: dict[str, str] = {}
        """The type that each value was first found with."""
        self._hints: dict[str, str] = {}
        """Known values whose type gives way to the one that this session finds."""
        self._scope = scope
        self._keyed: hashlib.blake2s | None = None

    def enter(self, scope: str) -> None:
        if scope != self._scope:
            self._scope, self._keyed = scope, None

    def learn(self, value: str, type_: str) -> None:
        for form in decoded_forms(value):
            self._found.setdefault(form, type_)

    def known(self) -> dict[str, str]:
        """Every value that this session knows of, with its type."""
        return self._hints | self._found | self._types

    def token(
        self, value: str, type_: str, *, number: bool, lead: str, escapes: int, restorable: bool
    ) -> str:
        original = before = self._by_value.get((value, escapes))
        if original is None:
            type_ = self._types.setdefault(View(value).text, type_)
            original = Original(self._mint(value, type_, escapes), value, number, escapes=escapes)
        if original.number and not number:
            original = original._replace(number=False)
        if lead and _ESCAPE.search(value) and lead not in original.leads:
            original = original._replace(leads=original.leads + lead)
        if restorable and original is not before:
            self._by_value[value, escapes] = self.by_suffix[suffix_of(original.token)] = original
        return original.token

    def adopt(self, originals: Iterable[Original], *, earlier: bool) -> None:
        """Takes over tokens that another session made. One that is taken keeps its present meaning."""
        for original in originals:
            if self.by_suffix.setdefault(suffix_of(original.token), original) is original and earlier:
                self._by_value.setdefault((original.value, original.escapes), original)
            (self._types if earlier else self._hints).setdefault(View(original.value).text, original.type)

    def _mint(self, value: str, type_: str, escapes: int) -> str:
        for attempt in count():
            suffix = self._suffix(f"{attempt}:{type_}:{value}")
            token = make_token(type_, suffix)
            taken = self.by_suffix.get(suffix)
            free = taken is None or (taken.token, taken.value, taken.escapes) == (token, value, escapes)
            # All digits could be mistaken for the number that the token stands for.
            if free and not suffix.isdigit():
                break
        return token

    def _suffix(self, message: str) -> str:
        if self._keyed is None:
            name = f"token scope:{len(self._caller)}:{self._caller}{self._scope}"
            scoped = hmac.digest(self._key, name.encode(errors="surrogatepass"), "sha256")
            self._keyed = hashlib.blake2s(key=scoped, digest_size=12)
        digest = self._keyed.copy()
        digest.update(message.encode(errors="surrogatepass"))
        high, low = divmod(int.from_bytes(digest.digest()) % 36**8, 36**4)
        return _PAIRS[high // 1296] + _PAIRS[high % 1296] + _PAIRS[low // 1296] + _PAIRS[low % 1296]
