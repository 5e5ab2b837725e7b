"""What was sent stays as it was sent: remembers, for each text, the places that were replaced in it.

A text is filed twice. Its key in its place, after all that was said before it, finds it in an unedited
conversation. Its key alone finds it after that conversation was trimmed or edited, but binds only history: a
new message that repeats an old one is analyzed like any other.

The preamble of tools and system prompts is the same in many conversations, so it is filed alone. Only where a
conversation's own values were replaced in it is it filed in that conversation's place instead.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

import orjson

from coatcheck.detection.detector import Earlier
from coatcheck.detection.hits import Hit, Written
from coatcheck_proxy.memory import pieces
from coatcheck_proxy.memory.entries import Entry
from coatcheck_proxy.memory.hashing import Hasher
from coatcheck_proxy.memory.store import Memory
from coatcheck_proxy.wire.parts import Text

_FROM_MEMORY = ("memory",)
_SYSTEM = ("system", "developer")
# A reply does not know under which field it will come back, so all that the model wrote has one context.
_MODEL = "model"
# An application may add turns of its own between two requests.
_RECENT_TURNS = 4
_PIECE = "piece"


class Marks(NamedTuple):
    """Fingerprints of the settings that a text was sent under."""

    profile: str
    """The upstream, and what is protected. Under another, a text has no record."""
    rules: str
    """The operator's rules. Under others, these are applied to old text too."""


class Texts:
    """One caller's, for one request. `pending` collects what must be written."""

    def __init__(self, memory: Memory, hasher: Hasher, pending: list[Entry], marks: Marks) -> None:
        self._memory = memory
        self._hasher = hasher
        self._pending = pending
        self._marks = marks
        self._said = ""
        """Stands for all that the caller's side has said in this request."""
        self._turns: list[str] = []
        """The same for each earlier request of this conversation."""
        self._keys: dict[int, tuple[int, int]] = {}
        """For each text, its key alone and its key in its place."""
        self._preamble: set[int] = set()
        self._own: set[int] = set()
        self._opening = 0
        """Stands for the conversation's first message. An entry under it says that its preamble is its own."""
        self.current: set[int] = set()
        """The texts whose records, and so what is remembered of their values, need no writing."""

    def look_up(self, texts: Sequence[Text], conversation: str) -> list[Earlier | None]:
        """What is known of each of a request's texts. `conversation` is its name, if the client gave one."""
        self._file(texts, conversation)
        stored = self._memory.get([self._opening, *(placed for _, placed in self._keys.values())])
        if self._opening in stored:
            own = {index: self._in_opening(index) for index in self._preamble}
            stored |= self._memory.get(list(own.values()))
            self._own = {index for index, key in own.items() if key in stored}
            self._keys |= {index: (own[index], own[index]) for index in self._own}
        if missing := [
            alone for alone, placed in self._keys.values() if placed not in stored and alone != placed
        ]:
            stored |= self._memory.get(missing)
        history_end = max((index for index, text in enumerate(texts) if text.message.by_model), default=-1)
        untouched, renew_before = self._data(()), self._memory.renew_before()
        earlier: list[Earlier | None] = [None] * len(texts)
        for index, (alone, placed) in self._keys.items():
            if not (entry := stored.get(placed) or stored.get(alone)):
                if texts[index].message.by_model:
                    earlier[index] = pieces.join(texts[index].text, self._hits_of_pieces)
                continue
            rules, hits = (self._marks.rules, []) if entry.data == untouched else _parsed(entry.data)
            if entry.key != placed and index > history_end:
                earlier[index] = Earlier(hits, "anything")
            elif rules != self._marks.rules:
                earlier[index] = Earlier(hits, "rules")
            else:
                earlier[index] = Earlier(hits, "nothing")
                if entry.seen >= renew_before:
                    self.current.add(index)
        return earlier

    def _hits_of_pieces(self, names: list[str]) -> dict[str, list[Hit]]:
        keys = {self._key(_PIECE, name): name for name in names}
        parsed = {keys[key]: _parsed(entry.data) for key, entry in self._memory.get(list(keys)).items()}
        return {name: hits for name, (rules, hits) in parsed.items() if rules == self._marks.rules}

    def _file(self, texts: Sequence[Text], conversation: str) -> None:
        said, answered = conversation, ""
        for index, text in enumerate(texts):
            role, by_model = text.message.role, text.message.by_model
            # Settings are no part of the prompt, and exempted places must not pass in another field.
            if text.exempts or text.is_filter or not (role or text.is_schema):
                continue
            is_system = role in _SYSTEM and not self._opening
            if is_system or text.is_schema or role == "tool_definition":
                alone = placed = self._key(f"preamble {text.context}", text.text)
                self._preamble.add(index)
                said = str(self._hasher.key(said, str(alone))) if is_system else said
            elif by_model:
                # A reply's texts can come back in any order, so each has the place of the whole reply.
                alone = self._key(_MODEL, text.text)
                if not answered:
                    self._turns.append(said)
                placed, answered = (
                    self._hasher.key(said, str(alone)),
                    str(self._hasher.key(answered, str(alone))),
                )
            else:
                alone = self._key(f"caller {text.context}", text.text)
                placed = self._hasher.key(said + answered, str(alone))
                said, answered = str(placed), ""
                self._opening = self._opening or self._hasher.key("opening", said)
            self._keys[index] = alone, placed
        self._said = said

    def _in_opening(self, index: int) -> int:
        return self._hasher.key(str(self._opening), str(self._keys[index][0]))

    def _key(self, context: str, text: str) -> int:
        return self._hasher.key(f"{self._marks.profile} {context}", text)

    def note_sent(self, index: int, hits: Sequence[Hit], *, complete: bool) -> None:
        """After an analysis that was not `complete`, the same request is analyzed again if it is repeated."""
        if index not in self._keys:
            return
        alone, placed = self._keys[index]
        keys = {alone, placed}
        if index in self._own:
            keys.add(self._opening)
        elif index in self._preamble and any("known" in hit.providers for hit in hits):
            keys = {self._in_opening(index), self._opening}
        self._write(self._data(hits), *(keys if complete else {alone} - {placed}))

    def keeps_note(self, wanted: bool, *, has_tools: bool) -> bool:
        """Whether the note went with this conversation's last request. If there was none, what is `wanted`."""
        context = f"{self._marks.profile} note"
        keys = [
            self._hasher.key(f"{context} {with_tools}", said)
            for said in reversed(self._turns[-_RECENT_TURNS:])
            for with_tools in (has_tools, not has_tools)
        ]
        stored = self._memory.get(keys) if keys else {}
        has_note = next((stored[key].data == "true" for key in keys if key in stored), wanted)
        self._write("true" if has_note else "false", self._hasher.key(f"{context} {has_tools}", self._said))
        return has_note

    def note_written(self, shown: str, hits: Sequence[Hit]) -> None:
        """A text of the reply as the client got it, and where the model had written tokens in it."""
        for name, inside in pieces.split(shown, hits):
            self._write(self._data(inside), self._key(_PIECE, name))
        for text in {shown, shown.strip()}:
            cut = len(shown) - len(shown.lstrip()) if text != shown else 0
            moved = [hit._replace(start=hit.start - cut, end=hit.end - cut) for hit in hits]
            if text and all(hit.start >= 0 and hit.end <= len(text) for hit in moved):
                alone = self._key(_MODEL, text)
                self._write(self._data(moved), alone, self._hasher.key(self._said, str(alone)))

    def _data(self, hits: Sequence[Hit]) -> str:
        places = [(hit.start, hit.end, hit.type, hit.depth, hit.is_number, *_spelling(hit)) for hit in hits]
        return orjson.dumps([self._marks.rules, places]).decode()

    def _write(self, data: str, *keys: int) -> None:
        self._pending.extend(Entry(key, 0, 0, data, time.time()) for key in keys)


def _spelling(hit: Hit) -> list[str]:
    """The token that the model wrote, and its spelling if that differs."""
    return list(dict.fromkeys(hit.written or ()))


def _parsed(data: str) -> tuple[str, list[Hit]]:
    rules, places = orjson.loads(data)
    return rules, [_hit(*place) for place in places]


def _hit(start: int, end: int, type_: str, depth: int, is_number: bool, *written: str) -> Hit:
    token = Written(written[0], written[-1]) if written else None
    return Hit(start, end, type_, 1.0, _FROM_MEMORY, depth, is_number, token)
