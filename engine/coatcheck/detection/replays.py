"""Remembers where values were restored in replies: keyed hashes and offsets, never a value.

An application sends a reply back as history. By then the label that gave a value away may be gone, as with
a retrieved document, and no analyzer would find the value again.
"""

from collections.abc import Sequence

from coatcheck._support.cache import Cache
from coatcheck.detection.hits import Hit
from coatcheck.detection.known import KnownValues, is_whole_word

_IDLE_SECONDS = 24 * 3600
# From this length, a value is taken to be ours even where the model glued it to a word.
_UNMISTAKABLE = 8


class Replays:
    def __init__(self) -> None:
        self._restored: Cache[Sequence[Hit]] = Cache(50_000, _IDLE_SECONDS)
        # Apart, so that they cannot crowd out the records that keep values from leaking.
        self._untouched: Cache[Sequence[Hit]] = Cache(10_000, _IDLE_SECONDS)

    def __bool__(self) -> bool:
        return len(self._restored) > 0

    def put(self, key: bytes, hits: Sequence[Hit]) -> None:
        (self._restored if hits else self._untouched).put(key, tuple(hits), 1 + len(hits))

    def restored(self, key: bytes) -> Sequence[Hit] | None:
        return self._restored.get(key)

    def written(self, key: bytes) -> Sequence[Hit] | None:
        """None unless the model wrote this text."""
        return self._restored.get(key) or self._untouched.get(key)


def restored_in(restored: KnownValues, text: str, _is_key: bool) -> list[tuple[int, int, str]]:
    matches = restored.find(text, whole_words=False)
    return [m for m in matches if m[1] - m[0] >= _UNMISTAKABLE or is_whole_word(text, m[0], m[1])]
