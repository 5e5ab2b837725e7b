"""What was sent stays as it was sent: remembers, for each text, the places that were replaced in it.

A text is filed twice. Its key in its place, after all that its caller said before, finds it in an unedited
conversation. Its key alone finds it after that conversation was trimmed or edited, but binds only history: a
new message that repeats an old one is analyzed like any other.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

import orjson

from coatcheck.detection.detector import Earlier
from coatcheck.detection.hits import Hit, Written
from coatcheck_proxy.memory.entries import Entry
from coatcheck_proxy.memory.hashing import Hasher
from coatcheck_proxy.memory.store import Memory
from coatcheck_proxy.wire.parts import Text

_FROM_MEMORY = ("memory",)


class Marks(NamedTuple):
    """Fingerprints of the settings that a text was sent under."""

    profile: str
    """The upstream, and what is protected. Under another, a text has no record."""
    rules: str
    """The operator's rules. Under others, these are applied to old text too."""


class _Filing(NamedTuple):
    alone: int
    placed: int
    is_preamble: bool


class Texts:
    """One caller's, for one request. `pending` collects what must be written."""

    def __init__(self, memory: Memory, hasher: Hasher, pending: list[Entry], marks: Marks) -> None:
        self._memory = memory
        self._hasher = hasher
        self._pending = pending
        self._marks = marks
        self._said = ""
        """Stands for all that the caller's side has said in this request."""
        self._filings: dict[int, _Filing] = {}
        self._stored: dict[int, Entry] = {}

    def look_up(self, texts: Sequence[Text], conversation: str) -> list[Earlier | None]:
        """What is known of each of a request's texts. `conversation` is its name, if the client gave one."""
        self._file(texts, conversation)
        keys = [key for filing in self._filings.values() for key in (filing.alone, filing.placed)]
        self._stored = self._memory.get(0, 0, keys) if keys else {}
        history_end = max((index for index, text in enumerate(texts) if text.message.by_model), default=-1)
        earlier: list[Earlier | None] = [None] * len(texts)
        for index, filing in self._filings.items():
            placed = self._stored.get(filing.placed)
            if entry := placed or self._stored.get(filing.alone):
                rules, places = orjson.loads(entry.data)
                hits = [_hit(*place) for place in places]
                if placed is None and index > history_end:
                    earlier[index] = Earlier(hits, "anything")
                else:
                    earlier[index] = Earlier(hits, "nothing" if rules == self._marks.rules else "rules")
        return earlier

    def _file(self, texts: Sequence[Text], conversation: str) -> None:
        said, opening = conversation, None
        preamble: dict[int, int] = {}
        for index, text in enumerate(texts):
            role = text.message.role
            # Settings are no part of the prompt, and exempted places must not pass in another field.
            if text.exempts or text.is_filter or not (role or text.is_schema):
                continue
            alone = self._key(text.text, text.message.by_model, "schema" if text.is_schema else text.context)
            if role in ("", "tool_definition") or (role in ("system", "developer") and opening is None):
                preamble[index] = alone
                continue
            self._filings[index] = _Filing(alone, self._hasher.key(said, str(alone)), False)
            if not text.message.by_model:
                said = str(self._filings[index].placed)
                opening = opening or said
        for index, alone in preamble.items():
            self._filings[index] = _Filing(alone, self._hasher.key(opening or said, str(alone)), True)
        self._said = said

    def _key(self, text: str, by_model: bool, context: str) -> int:
        # A reply does not know under which field it will come back.
        return self._hasher.key(f"{self._marks.profile} {'model' if by_model else f'caller {context}'}", text)

    def is_current(self, index: int, earlier: Earlier | None) -> bool:
        """Whether this text's record, and so what is remembered of its values, needs no writing."""
        if earlier is None or earlier.adds != "nothing":
            return False
        filing = self._filings[index]
        return self._memory.is_fresh(self._stored.get(filing.placed) or self._stored[filing.alone])

    def note_sent(self, index: int, hits: Sequence[Hit], *, complete: bool) -> None:
        """After an analysis that was not `complete`, the same request is analyzed again if it is repeated."""
        if (filing := self._filings.get(index)) is None:
            return
        data, alone = self._data(hits), self._stored.get(filing.alone)
        if not complete:
            self._write(data, filing.alone)
        # A preamble is the same in very many conversations, so it is filed in its place only where it differs.
        elif not filing.is_preamble:
            self._write(data, filing.alone, filing.placed)
        elif alone is None or (alone.data == data and not self._memory.is_fresh(alone)):
            self._write(data, filing.alone)
        elif alone.data != data:
            self._write(data, filing.placed)

    def note_written(self, shown: str, hits: Sequence[Hit]) -> None:
        """A text of the reply as the client got it, and where the model had written tokens in it."""
        for text in {shown, shown.strip()}:
            cut = len(shown) - len(shown.lstrip()) if text != shown else 0
            moved = [hit._replace(start=hit.start - cut, end=hit.end - cut) for hit in hits]
            if text and all(hit.start >= 0 and hit.end <= len(text) for hit in moved):
                alone = self._key(text, True, "")
                self._write(self._data(moved), alone, self._hasher.key(self._said, str(alone)))

    def _data(self, hits: Sequence[Hit]) -> str:
        places = [
            (hit.start, hit.end, hit.type, hit.depth, hit.is_number, *(hit.written or ())) for hit in hits
        ]
        return orjson.dumps([self._marks.rules, places]).decode()

    def _write(self, data: str, *keys: int) -> None:
        self._pending.extend(Entry(key, 0, 0, data, time.time()) for key in keys)


def _hit(start: int, end: int, type_: str, depth: int, is_number: bool, *written: str) -> Hit:
    return Hit(start, end, type_, 1.0, _FROM_MEMORY, depth, is_number, Written(*written) if written else None)
