"""What was protected stays protected: remembers values by their hashes, and finds them again in new text."""

import re
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from coatcheck.detection.known import KnownValues, fold, is_whole_word
from coatcheck.errors import LimitError
from coatcheck.text.decoded import windows
from coatcheck_proxy.memory.entries import Entry
from coatcheck_proxy.memory.hashing import ANCHOR, Hasher
from coatcheck_proxy.memory.store import Memory

# A stretch of a key gives itself away if it holds one of these pieces: any of 15 characters or more does.
_PIECE, _STRIDE = 12, 4
_KEY_RUN = re.compile(r"[A-Za-z0-9+/_-]+")
_SHORTEST_KEY = 20
_GROUPED_DIGITS = re.compile(r"[0-9]+(?:[ -][0-9]+)+")
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{5}", re.IGNORECASE)
_LONGEST_WORD = 14
# Comparisons for each character of a text.
_EFFORT = 8


def is_ordinary(value: str) -> bool:
    """A word, or a number of up to three digits: text that means something else in other conversations."""
    if value.isdigit():
        return len(value) <= 3
    plain_case = value[1:] == value[1:].lower() or value.isupper()
    return (
        value.isalpha() and len(value) <= _LONGEST_WORD and plain_case and not _UNPRONOUNCEABLE.search(value)
    )


def _stands_alone(text: str, start: int, end: int) -> bool:
    """A long value counts also where it is glued to a word, but not as part of a longer number."""
    if is_whole_word(text, start, end):
        return True
    in_number = (start > 0 and text[start - 1 : start + 1].isdigit()) or (
        end < len(text) and text[end - 1 : end + 1].isdigit()
    )
    return end - start >= ANCHOR and not in_number


class Recalled(KnownValues):
    """Remembered values, as a request spells them."""

    def find(
        self, text: str, *, whole_words: bool = True, loosely: bool = True
    ) -> list[tuple[int, int, str]]:
        matches = super().find(text, whole_words=False, loosely=False)
        return [match for match in matches if not whole_words or _stands_alone(text, match[0], match[1])]


class _Form(NamedTuple):
    context: str
    text: str
    type: str


_ANYWHERE, _PART = "value", "part of a key"


def _in(conversation: str) -> str:
    return f"value in {conversation}"


class Candidates(NamedTuple):
    """Stretches of a text that begin like a remembered value, and are as long."""

    values: set[str]
    pieces: set[tuple[str, str]]
    """Each with the run of a key's letters around it."""


class Values:
    """One caller's, for one request. `pending` collects what must be written."""

    def __init__(self, memory: Memory, hasher: Hasher, pending: list[Entry]) -> None:
        self._memory = memory
        self._hasher = hasher
        self._pending = pending
        self._noted: set[_Form] = set()
        self._unwritten: set[_Form] = set()

    def note(self, values: Iterable[tuple[str, str]], conversation: str, *, everywhere: bool) -> None:
        """Takes values with their types. Ordinary ones never count `everywhere`, so no false alarm spreads."""
        for value, type_ in values:
            if len(value) > 1:
                self._unwritten.update(
                    _forms(value, type_, conversation, everywhere and not is_ordinary(value))
                )

    @property
    def unwritten(self) -> int:
        return len(self._unwritten)

    def write(self) -> None:
        """Makes entries of what was noted, unless the memory has fresh ones."""
        forms = self._unwritten - self._noted
        self._noted |= forms
        self._unwritten = set()
        # What counts everywhere need not count in its conversation too.
        forms = {
            f for f in forms if f.context == _ANYWHERE or _Form(_ANYWHERE, fold(f.text), f.type) not in forms
        }
        if not forms:
            return
        by_key = {self._hasher.key(form.context, form.text): form for form in forms}
        now, renew_before = time.time(), self._memory.renew_before()
        for key, entry in self._memory.get(list(by_key)).items():
            if entry.seen >= renew_before:
                del by_key[key]
        if by_key:
            anchors = self._hasher.anchors_of([form.text for form in by_key.values()])
            for (key, form), anchor in zip(by_key.items(), anchors, strict=True):
                self._pending.append(Entry(key, anchor, len(form.text), form.type, now))

    def candidates(self, texts: Iterable[str]) -> Candidates:
        found = Candidates(set(), set())
        text = "\0".join(texts)
        offsets = self._likely_offsets(text) if text else {}
        effort = _EFFORT * len(text) + 1000
        if not offsets:
            return found
        for anchor, length in self._memory.lengths(list(offsets)):
            effort -= len(offsets[anchor]) * (1 + length // 256)
            if effort < 0:
                raise LimitError(
                    "The text repeats too many values that begin alike; send less of it at once."
                )
            for at in offsets[anchor]:
                if at + length <= len(text) and _stands_alone(text, at, at + length):
                    found.values.add(text[at : at + length])
                if length == _PIECE:
                    found.pieces.add((text[at : at + length], _run_around(text, at)))
        return found

    def _likely_offsets(self, text: str) -> dict[int, list[int]]:
        """By anchor: where one stands that the sieve lets pass."""
        sieve = self._memory.sieve()
        likely: dict[int, list[int]] = {}
        if not sieve.added:
            return likely
        for start, end in windows(len(text)):
            anchors, offsets = self._hasher.anchors_in(text[start : end + ANCHOR], sieve.widths)
            if len(passing := sieve.passing(anchors)):
                for anchor, at in zip(anchors[passing].tolist(), offsets[passing].tolist(), strict=True):
                    likely.setdefault(anchor, []).append(start + at)
        return likely

    def recall(self, candidates: Candidates) -> dict[str, str]:
        """Those that are remembered in all conversations, with their types."""
        keys = [(self._hasher.key(_ANYWHERE, fold(value)), value) for value in candidates.values]
        return self._types(keys + [(self._hasher.key(_PART, piece), run) for piece, run in candidates.pieces])

    def recall_in(self, candidates: Candidates, conversations: Iterable[str]) -> dict[str, str]:
        contexts = set(map(_in, conversations))
        return self._types(
            [(self._hasher.key(c, value), value) for c in contexts for value in candidates.values]
        )

    def _types(self, keyed: list[tuple[int, str]]) -> dict[str, str]:
        stored = self._memory.get([key for key, _ in keyed]) if keyed else {}
        renew_before = self._memory.renew_before()
        self._pending += (
            entry._replace(seen=time.time()) for entry in stored.values() if entry.seen < renew_before
        )
        return {value: stored[key].data for key, value in keyed if key in stored}


def _run_around(text: str, at: int) -> str:
    """The letters of a key around a piece of it, as far as a line of a private key reaches."""
    reach = 8 * _PIECE
    before = _KEY_RUN.match(text[max(0, at - reach) : at][::-1])
    after = _KEY_RUN.match(text, at + _PIECE, at + _PIECE + reach)
    return text[at - (before.end() if before else 0) : after.end() if after else at + _PIECE]


def _forms(value: str, type_: str, conversation: str, everywhere: bool) -> Iterator[_Form]:
    if not everywhere:
        yield _Form(_in(conversation), value, type_)
        return
    yield _Form(_ANYWHERE, fold(value), type_)
    if _GROUPED_DIGITS.fullmatch(value) and len(digits := fold(value).replace(" ", "")) >= ANCHOR - 1:
        yield _Form(_ANYWHERE, digits, type_)
    if type_ == "SECRET":
        yield from (_Form(_PART, piece, type_) for piece in _pieces(value))


def _pieces(secret: str) -> Iterator[str]:
    for run in _KEY_RUN.findall(secret):
        if len(run) >= _SHORTEST_KEY:
            for at in (*range(0, len(run) - _PIECE, _STRIDE), len(run) - _PIECE):
                piece = run[at : at + _PIECE]
                # Words of a passphrase or an address, and padding, also stand in other text.
                mixed = any(map(str.isdigit, piece)) or sum(map(str.isupper, piece)) not in (
                    0,
                    1,
                    sum(map(str.isalpha, piece)),
                )
                if mixed and len(set(piece)) > _PIECE // 2:
                    yield piece
