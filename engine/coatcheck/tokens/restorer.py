"""The one place where tokens become originals again: in the library, replies, streams and tools' arguments."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

from coatcheck.errors import DoesNotFitError
from coatcheck.schemas.fitting import Fit, fitted
from coatcheck.schemas.places import Field, FieldFinder
from coatcheck.text.edits import Edit, apply_edits
from coatcheck.text.json_leaves import escape
from coatcheck.text.json_place import JsonPlace
from coatcheck.tokens.addresses import Address, AddressWatch, address_end
from coatcheck.tokens.finding import Found, find
from coatcheck.tokens.heads import REACH, unfinished_head
from coatcheck.tokens.shape import IS_PART, IS_WORD, SUFFIX_LENGTH, Original, whole_of
from coatcheck.tokens.words import in_case_of
from coatcheck.values.dates import DAY_FIRST, MONTH_FIRST
from coatcheck.values.parts import part_named, part_of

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
    part: str = ""
    """Set if only this part of the original went back."""
    form: str = ""
    """What went back, before escapes, if that is not the original as it came."""
    misfit: str | None = None
    """The name of its field, if no form of the value fits that field's schema."""

    @property
    def edit(self) -> Edit:
        return self.start, self.end, self.text

    @property
    def token(self) -> str:
        return f"{whole_of(self.original.token)}_{self.part}" if self.part else self.original.token

    def require_fit(self) -> None:
        if self.misfit is not None:
            raise DoesNotFitError(
                f"The model put a {self.original.type} into the field `{self.misfit[:80]}`, whose schema admits no "
                "form of that value that can be told for sure. Widen the schema, or send the value in that form."
            )

    def __repr__(self) -> str:
        return f"Restored({self.original.token})"


class Restorable:
    """The originals that may go back, prepared once for any number of texts.

    `check` raises once they may not. With `may_load`, an address that a client loads by itself is restored
    only if that function accepts it. With `verbatim`, a value only ever goes back whole and as it came.
    """

    def __init__(
        self,
        by_suffix: Mapping[str, Original],
        check: Callable[[], None] | None = None,
        may_load: Callable[[str], bool] | None = None,
        *,
        verbatim: bool = False,
    ) -> None:
        self.by_suffix = by_suffix
        self.check = check
        self.may_load = may_load
        self.verbatim = verbatim
        self.depends_on_place = any(depends_on_place(original.value) for original in by_suffix.values())

    @cached_property
    def _initials(self) -> set[str]:
        return {suffix[0] for suffix in self.by_suffix}

    @cached_property
    def _beginnings(self) -> set[str]:
        return {suffix[:length] for suffix in self.by_suffix for length in range(1, SUFFIX_LENGTH)}

    @cached_property
    def _head(self) -> re.Pattern[str]:
        return unfinished_head(frozenset(original.type for original in self.by_suffix.values()))

    def unfinished(self, text: str, floor: int) -> int:
        """Where a token may be starting at the end of the text; its length if none can be."""
        end = len(text)
        if not self.by_suffix:
            return end
        start = self.head_before(text, floor, end)
        tail = text[max(floor, end - SUFFIX_LENGTH + 1) :].lower()
        if tail[-1:].isalnum() and not self._initials.isdisjoint(tail):
            for length in range(1, len(tail) + 1):
                if tail[-length:] in self._beginnings:
                    start = min(start, self.head_before(text, floor, end - length))
        return start

    def head_before(self, text: str, floor: int, end: int) -> int:
        found = self._head.search(text, max(floor, end - REACH), end)
        return found.start() if found else end

    def in_field(self, restored: Restored, field: Field) -> Restored:
        """A token that is a field's whole value takes the form that the field asks for."""
        original = restored.original
        if not (restored.part or self.verbatim):
            restored = _as_part(restored, part_named(field.name, original.type))
        value = restored.form or original.decoded
        orders = [order for order in (DAY_FIRST, MONTH_FIRST) if order in original.traits]
        order = orders[0] if len(orders) == 1 else ""
        type_ = "SECRET" if self.verbatim or restored.part else original.type  # which has no other form
        fit = fitted(value, type_, field.schemas, was_number=original.number, order=order)
        if fit is None:
            return restored._replace(misfit=field.name)
        if fit == Fit(value):
            return restored
        quote = int(fit.is_number)
        return restored._replace(
            start=restored.start - quote,
            end=restored.end + quote,
            text=escape(fit.text, restored.depth),
            is_number=fit.is_number,
            form=fit.text,
        )


def _as_part(restored: Restored, part: str) -> Restored:
    original = restored.original
    if not part or IS_PART in original.traits:
        return restored
    value = part_of(original.decoded, original.type, part)
    return restored._replace(text=escape(value, restored.depth), part=part, form=value) if value else restored


class Restorer:
    """Fed a text piece by piece, it gives back what is safe to show. The cuts never change the result.

    Values inside the strings of JSON are escaped, so that structured output stays valid, and take the form that
    its `schema` asks for. `least_depth` is for text that is meant to be JSON but is broken: a value must not
    add structure to it.
    """

    def __init__(self, restorable: Restorable, least_depth: int = 0, schema: object = None) -> None:
        self._restorable = restorable
        self._least_depth = least_depth
        self._has_schema = bool(schema)
        self._fields = FieldFinder(schema)
        self._held = ""
        self._last = ""
        """The character before the held text."""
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
        restorable = self._restorable
        if restorable.check:
            restorable.check()
        text = self._held + piece
        if not restorable.by_suffix:
            self.position += len(text)
            return text
        first_edit = len(self.edits)
        if len(text) < SUFFIX_LENGTH and not (last or self._has_schema):  # as most pieces of a stream are
            return self._give(text, restorable.unfinished(text, 0), first_edit, 0, 0)
        read = done = fielded = 0
        safe = None
        for found in find(text, restorable.by_suffix, verbatim=restorable.verbatim, before=self._last):
            if not last and found.is_undecided(text):
                safe = found.start if self._waiting else restorable.head_before(text, done, found.suffix_at)
                break
            if not self._waiting:
                self._read(text[read : found.start])
            read, done = found.start, found.end
            allowed = self._allows(text, found, last)
            self._waiting = allowed is None
            if self._waiting:
                safe = found.start
                break
            if allowed:
                restored = self._spell(text, found)
                if text.startswith('"', found.end):
                    self._fields.add(text[fielded : found.start])
                    fielded = found.start
                    if field := self._fields.field():
                        restored = restorable.in_field(restored, field)
                        restored.require_fit()
                        done += restored.is_number
                self.edits.append(restored)
        if safe is None:
            safe = len(text) if last else restorable.unfinished(text, done)
        # A number replaces the quote before its token too.
        if self._has_schema and not (last or self._waiting) and text.endswith('"', done, safe):
            safe -= 1
        return self._give(text, safe, first_edit, read, fielded)

    def finish(self) -> str:
        """What was held back. Do not call it for a stream that broke off: it may be part of a token."""
        return self.feed("", last=True)

    def _give(self, text: str, safe: int, first_edit: int, read: int, fielded: int) -> str:
        """Lets go of the text up to `safe`. The readers have had it up to `read` and `fielded`."""
        shown, self._held = text[:safe], text[safe:]
        if self._watch or self._restorable.depends_on_place:
            self._unread.append(shown[read:])
        self._fields.add(shown[fielded:])
        self._last = shown[-1:] or self._last
        if len(self.edits) > first_edit:
            at = self.position
            shown = apply_edits(shown, [(r.start - at, r.end - at, r.text) for r in self.edits[first_edit:]])
        self.position += safe
        return shown

    def _read(self, text: str) -> None:
        text = "".join([*self._unread, text])
        self._unread.clear()
        if self._restorable.depends_on_place:
            self._place.read(text)
        if self._watch:
            self._address = self._watch.read(text)

    def _allows(self, text: str, found: Found, last: bool) -> bool | None:
        """Whether the token may be restored where it stands. `None` until its address has ended."""
        restorable = self._restorable
        if self._address is None or restorable.may_load is None:
            return True
        if (stop := address_end(text, found.end, last=last)) is None:
            return None
        written = self._address.beginning + text[found.start : stop]
        tokens = find(written, restorable.by_suffix, verbatim=restorable.verbatim)
        whole = apply_edits(written, [(one.start, one.end, one.original.value) for one in tokens])
        return not self._address.is_loaded(whole) or restorable.may_load(whole)

    def _spell(self, text: str, found: Found) -> Restored:
        original, depth = found.original, max(self._place.depth, self._least_depth)
        if IS_WORD in original.traits:
            word = text[found.suffix_at : found.suffix_at + SUFFIX_LENGTH]
            spelled = escape(in_case_of(word, original.value), depth)
        elif depth >= original.escapes > 0:
            spelled = escape(original.value, depth - original.escapes)
        else:
            spelled = escape(original.after(self._place.last), depth)
        restored = Restored(found.start + self.position, found.end + self.position, spelled, original, depth)
        return _as_part(restored, found.part)
