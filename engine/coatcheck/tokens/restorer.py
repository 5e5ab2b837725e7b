"""The one place where tokens become originals again: in the library, replies, streams and tools' arguments."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import NamedTuple

from coatcheck.text.edits import Edit, apply_edits
from coatcheck.text.json_leaves import escape
from coatcheck.text.json_place import JsonPlace
from coatcheck.tokens.addresses import Address, AddressWatch, address_end
from coatcheck.tokens.shape import TOKEN_CHARACTERS, Original, find_tokens

_NEEDS_ESCAPE = re.compile(r'["\\\x00-\x1f]')


def depends_on_place(value: str) -> bool:
    """Whether it is spelled differently inside JSON, or may be in an encoding."""
    return "%" in value or "&" in value or _NEEDS_ESCAPE.search(value) is not None


class Restored(NamedTuple):
    """One token that was replaced. The offsets are those of the text with tokens."""

    start: int
    end: int
    text: str
    original: Original
    depth: int = 0
    """The layers of JSON that `text` is escaped for."""
    is_number: bool = False
    """It is a number of JSON, which replaced the token's quotes too."""

    @property
    def edit(self) -> Edit:
        return self.start, self.end, self.text

    def __repr__(self) -> str:
        return f"Restored({self.original.token})"


class Restorable:
    """The originals that may go back, prepared once for any number of texts.

    `check` raises once they may not. With `may_load`, an address that a client loads by itself is restored
    only if that function accepts it.
    """

    def __init__(
        self,
        by_suffix: Mapping[str, Original],
        check: Callable[[], None] | None = None,
        may_load: Callable[[str], bool] | None = None,
    ) -> None:
        self.by_suffix = by_suffix
        self.check = check
        self.may_load = may_load
        self.depends_on_place = any(depends_on_place(original.value) for original in by_suffix.values())
        self._tokens = sorted(original.token.lower() for original in by_suffix.values())
        self._initials = {token[0] for token in self._tokens}
        self._longest = 2 * max(map(len, self._tokens), default=0)

    def unfinished(self, text: str, floor: int) -> int:
        """Where a token may be starting at the end of the text; its length if none can be."""
        tail = text[max(floor, len(text) - self._longest) :]
        word = tail[len(tail.rstrip(TOKEN_CHARACTERS)) :].lower()
        if self._initials.isdisjoint(word):
            return len(text)
        for at, character in enumerate(word):
            if character in self._initials:
                beginning = word[at:].replace("\\_", "_")
                if beginning[-1] == "\\":
                    beginning = beginning[:-1] + "_"
                index = bisect_left(self._tokens, beginning)
                if index < len(self._tokens) and self._tokens[index].startswith(beginning):
                    return len(text) - len(word) + at
        return len(text)


class Restorer:
    """Fed a text piece by piece, it gives back what is safe to show. The cuts never change the result.

    Values inside the strings of JSON are escaped, so that structured output stays valid. `least_depth` is
    for text that is meant to be JSON but is broken: a value must not add structure to it.
    """

    def __init__(self, restorable: Restorable, least_depth: int = 0) -> None:
        self._restorable = restorable
        self._least_depth = least_depth
        self._held = ""
        self.position = 0
        """How much of the text was given back."""
        self._place = JsonPlace()
        self._watch = AddressWatch() if restorable.may_load else None
        self._unread: list[str] = []
        """The text since the last token. It is read only at the next one, so that cuts cannot matter."""
        self._address: Address | None = None
        self._waiting = False
        """The held text opens with a token whose address has not ended."""
        self.edits: list[Restored] = []
        """What was replaced so far, in offsets of all the text fed."""

    def feed(self, piece: str, *, last: bool = False) -> str:
        if self._restorable.check:
            self._restorable.check()
        text = self._held + piece
        edits: list[Edit] = []
        read = done = 0
        safe = None
        tokens = find_tokens(text, self._restorable.by_suffix) if "_" in text else ()
        for start, end, original in tokens:
            if not self._waiting:
                self._read(text[read:start])
            read, done = start, end
            allowed = self._allows(text, start, end, last)
            self._waiting = allowed is None
            if self._waiting:
                safe = start
                break
            if allowed:
                edits.append((start, end, self._spell(start, end, original)))
        if safe is None:
            safe = len(text) if last else self._restorable.unfinished(text, done)
        if self._watch or self._restorable.depends_on_place:
            self._unread.append(text[read:safe])
        self.position += safe
        self._held = text[safe:]
        return apply_edits(text[:safe], edits) if edits else text[:safe]

    def finish(self) -> str:
        """What was held back. Do not call it for a stream that broke off: it may be part of a token."""
        return self.feed("", last=True)

    def _read(self, text: str) -> None:
        text = "".join([*self._unread, text])
        self._unread.clear()
        if self._restorable.depends_on_place:
            self._place.read(text)
        if self._watch:
            self._address = self._watch.read(text)

    def _allows(self, text: str, start: int, end: int, last: bool) -> bool | None:
        """Whether the token may be restored where it stands. `None` until its address has ended."""
        if self._address is None or self._restorable.may_load is None:
            return True
        if (stop := address_end(text, end, last=last)) is None:
            return None
        written = self._address.beginning + text[start:stop]
        found = find_tokens(written, self._restorable.by_suffix)
        whole = apply_edits(written, [(start, end, original.value) for start, end, original in found])
        return not self._address.is_loaded(whole) or self._restorable.may_load(whole)

    def _spell(self, start: int, end: int, original: Original) -> str:
        depth = max(self._place.depth, self._least_depth)
        if depth >= original.escapes > 0:
            spelled = escape(original.value, depth - original.escapes)
        else:
            spelled = escape(original.after(self._place.last), depth)
        self.edits.append(Restored(start + self.position, end + self.position, spelled, original, depth))
        return spelled
