"""What was protected stays protected: remembers values by their hashes, and finds them again in new text."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from coatcheck.detection.known import fold, stands_alone
from coatcheck.errors import LimitError
from coatcheck.text.decoded import windows
from coatcheck_proxy.memory.entries import Entry
from coatcheck_proxy.memory.forms import (
    AS_A_PIECE,
    EXACTLY,
    KEY_RUN,
    LOOSELY,
    PIECE,
    Form,
    forms_of,
    in_conversation,
)
from coatcheck_proxy.memory.hashing import ANCHOR, Hasher
from coatcheck_proxy.memory.store import Memory

# Comparisons for each character of a text.
_EFFORT = 8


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
        self._noted: set[Form] = set()
        self._unwritten: set[Form] = set()

    def note(self, values: Iterable[tuple[str, str]], conversation: str, *, everywhere: bool) -> None:
        """Takes values with their types."""
        for value, type_ in values:
            self._unwritten.update(forms_of(value, type_, conversation, everywhere=everywhere))

    @property
    def unwritten(self) -> int:
        return len(self._unwritten)

    def write(self) -> None:
        """Makes entries of what was noted, unless the memory has fresh ones."""
        forms = self._unwritten - self._noted
        self._noted |= forms
        self._unwritten = set()
        # What counts everywhere need not count in its conversation too.
        forms = {f for f in forms if f.context == LOOSELY or Form(LOOSELY, fold(f.text), f.type) not in forms}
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
                if at + length <= len(text) and stands_alone(text, at, at + length):
                    found.values.add(text[at : at + length])
                if length == PIECE:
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
        key = self._hasher.key
        keyed = [(key(LOOSELY, fold(value)), value) for value in candidates.values]
        keyed += [(key(EXACTLY, value), value) for value in candidates.values]
        return self._types(keyed + [(key(AS_A_PIECE, piece), run) for piece, run in candidates.pieces])

    def recall_in(self, candidates: Candidates, conversations: Iterable[str]) -> dict[str, str]:
        contexts = set(map(in_conversation, conversations))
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
    reach = 8 * PIECE
    before = KEY_RUN.match(text[max(0, at - reach) : at][::-1])
    after = KEY_RUN.match(text, at + PIECE, at + PIECE + reach)
    return text[at - (before.end() if before else 0) : after.end() if after else at + PIECE]
