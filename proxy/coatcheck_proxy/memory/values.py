"""What was protected stays protected: remembers values by their hashes, and finds them again in new text."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from coatcheck.detection.known import KnownValues, fold, is_whole_word
from coatcheck.errors import LimitError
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
_SECTION = 65_536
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


Candidates = dict[tuple[int, int], dict[str, str]]
"""By anchor and length: each stretch that may be a remembered value, and the run of a key's letters around it."""


class Values:
    """One caller's, for one request. `pending` collects what must be written."""

    def __init__(self, memory: Memory, hasher: Hasher, pending: list[Entry]) -> None:
        self._memory = memory
        self._hasher = hasher
        self._pending = pending
        self._noted: set[_Form] = set()

    def note(self, values: Iterable[tuple[str, str]], conversation: str, *, everywhere: bool) -> None:
        """Takes values with their types. Ordinary ones never count `everywhere`, so no false alarm spreads."""
        forms = {
            form
            for value, type_ in values
            if len(value) > 1
            for form in _forms(value, type_, conversation, everywhere and not is_ordinary(value))
        } - self._noted
        if not forms:
            return
        self._noted |= forms
        now = time.time()
        for form, anchor in zip(forms, self._hasher.anchors_of([form.text for form in forms]), strict=True):
            key, length = self._hasher.key(form.context, form.text), len(form.text)
            stored = self._memory.get(anchor, length, [key]).get(key)
            if stored is None or not self._memory.is_fresh(stored):
                self._pending.append(Entry(key, anchor, length, form.type, now))

    def candidates(self, texts: Iterable[str]) -> Candidates:
        sieve = self._memory.sieve()
        found: Candidates = {}
        text = "\0".join(texts) if sieve.added else ""
        lengths: dict[int, set[int]] = {}
        effort = _EFFORT * len(text) + 1000
        for start in range(0, len(text), _SECTION):
            anchors, offsets = self._hasher.anchors_in(text[start : start + _SECTION + ANCHOR], sieve.widths)
            passing = sieve.passing(anchors)
            for anchor, at in zip(
                anchors[passing].tolist(), (offsets[passing] + start).tolist(), strict=True
            ):
                if anchor not in lengths:
                    lengths[anchor] = self._memory.lengths(anchor)
                for length in lengths[anchor]:
                    effort -= 1 + (length >> 8)
                    stretch = text[at : at + length]
                    if length == _PIECE:
                        found.setdefault((anchor, length), {})[_run_around(text, at)] = stretch
                    if len(stretch) == length and _stands_alone(text, at, at + length):
                        found.setdefault((anchor, length), {})[stretch] = stretch
                if effort < 0:
                    raise LimitError(
                        "The text repeats too many values that begin alike; send less of it at once."
                    )
        return found

    def recall(self, candidates: Candidates, conversations: Iterable[str] = ()) -> dict[str, str]:
        """The candidates that are remembered, with their types: everywhere, or else in these conversations."""
        contexts = list(map(_in, conversations))
        recalled: dict[str, str] = {}
        for (anchor, length), stretches in candidates.items():
            meanings: dict[int, list[str]] = {}
            for whole, stretch in stretches.items():
                for context, text in _readings(whole, stretch, contexts):
                    meanings.setdefault(self._hasher.key(context, text), []).append(whole)
            for key, entry in self._memory.get(anchor, length, list(meanings)).items():
                recalled |= dict.fromkeys(meanings[key], entry.data)
                if not self._memory.is_fresh(entry):
                    self._pending.append(entry._replace(seen=time.time()))
        return recalled


def _readings(whole: str, stretch: str, contexts: list[str]) -> Iterator[tuple[str, str]]:
    if whole == stretch:
        yield from [(context, stretch) for context in contexts] or [(_ANYWHERE, fold(stretch))]
    if len(stretch) == _PIECE and not contexts:
        yield _PART, stretch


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


def typed(values: Mapping[str, str], types: frozenset[str]) -> Recalled:
    """Leaves out the values whose type is no longer protected."""
    return Recalled({value: type_ for value, type_ in values.items() if type_ in types})
