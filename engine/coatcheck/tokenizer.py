"""The steps that tokenizing is made of. They are for `Session` and the proxy, and are not the library's API."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from coatcheck.detection.detector import Detector, Earlier, Scan
from coatcheck.detection.hits import Hit
from coatcheck.detection.known import KnownValues
from coatcheck.detection.spellings import known_values
from coatcheck.entities import is_label
from coatcheck.errors import InvalidInputError, SessionClosedError
from coatcheck.events import Boundary, Crossing, Observer, SessionChange, notify
from coatcheck.limits import Limits
from coatcheck.spans import Passage
from coatcheck.text.edits import Edit, apply_edits
from coatcheck.text.json_leaves import escape, is_escaped
from coatcheck.text.json_place import JsonPlace
from coatcheck.tokens.ledger import Ledger
from coatcheck.tokens.restorer import depends_on_place
from coatcheck.tokens.shape import Original, Permit, suffix_of, token_ranges, type_of

Hits = Sequence[Hit]


class Tokenized(NamedTuple):
    text: str
    tokens: Sequence[str] = ()
    """The tokens that were put in, in order."""
    hits: Hits = ()
    """Where they were put, in offsets of the source."""

    def __repr__(self) -> str:
        return f"Tokenized({len(self.tokens)} tokens)"


class Tokenizer:
    """`look_up` asks the cache, `find` runs the analyzers, and `replace` puts the tokens in."""

    def __init__(
        self, detector: Detector, ledger: Ledger, limits: Limits, caller: str, observer: Observer | None
    ) -> None:
        self.limits = limits
        self.observer = observer
        self._detector = detector
        self._caller = caller
        self._open_ledger: Ledger | None = ledger
        self._lock = threading.Lock()
        notify(observer, SessionChange(opened=True))

    def close(self) -> None:
        with self._lock:
            ledger, self._open_ledger = self._open_ledger, None
        if ledger is not None:
            notify(self.observer, SessionChange(opened=False))

    def require_open(self) -> None:
        if self._open_ledger is None:
            raise _closed()

    @property
    def _ledger(self) -> Ledger:
        if (ledger := self._open_ledger) is None:
            raise _closed()
        return ledger

    def look_up(self, passages: Sequence[Passage], earlier: Sequence[Earlier | None] = ()) -> Scan:
        """The quick part of detection. A server can tell from the result where to run the rest."""
        return self._detector.look_up(passages, self._caller, earlier)

    def detect(self, scan: Scan) -> list[Hits]:
        """What the analyzers find, without making it known."""
        self.require_open()
        return self._detector.detect(scan, self._caller, self.observer)

    def spread(self, scan: Scan, found: Sequence[Hits], known: KnownValues | None = None) -> list[Hits]:
        """Adds every other place where a known value stands: by default, those that this session has learnt."""
        if not any(scan.is_open):
            return list(found)
        return self._detector.spread(scan, found, self.known() if known is None else known)

    def known(self) -> KnownValues:
        with self._lock:
            values = self._ledger.known()
        return known_values(values)

    def learn(self, scan: Scan, found: Sequence[Hits]) -> None:
        values: dict[str, str] = {}
        for passage, hits in zip(scan.passages, found, strict=True):
            for hit in hits:
                values.setdefault(hit.value(passage.text), hit.type)
        with self._lock:
            for value, type_ in values.items():
                self._ledger.learn(value, type_)

    def find(self, scan: Scan) -> list[Hits]:
        """A value found in any of the texts, or earlier in this session, is found in all of them."""
        found = self.detect(scan)
        self.learn(scan, found)
        return self.spread(scan, found)

    def enter(self, scope: str) -> None:
        """Values that have no token yet get one of this scope."""
        with self._lock:
            self._ledger.enter(scope)

    def replace(self, text: str, hits: Hits, *, exact: bool = False, signed: bool = False) -> Tokenized:
        """JSON stays valid, and a value has one token however it is escaped.

        With `exact`, restoring gives back the very same text instead. In `signed` text, each token goes back
        as the model wrote it, even one of another scope.
        """
        if not hits:
            return Tokenized(text)
        place, follows = JsonPlace(), any(depends_on_place(text[hit.start : hit.end]) for hit in hits)
        edits: list[Edit] = []
        tokens: list[str] = []
        for hit in hits:
            if follows:
                _, done, previous = edits[-1] if edits else (0, 0, "")
                place.read(previous + text[done : hit.start])
            token, spelling = self._token_for(text, hit, place, exact=exact, signed=signed)
            tokens.append(token)
            edits.append((hit.start, hit.end, spelling))
        return Tokenized(apply_edits(text, edits), tokens, hits)

    def _token_for(
        self, text: str, hit: Hit, place: JsonPlace, *, exact: bool, signed: bool
    ) -> tuple[str, str]:
        """The token, and its spelling in this place."""
        written = hit.written
        if written and suffix_of(written.token) in self._ledger.by_suffix:
            return written
        value, depth, source = hit.value(text), hit.depth, text[hit.start : hit.end]
        if written and signed:
            self.adopt([Original(written.token, value, hit.is_number)], earlier=False)
            return written
        if exact and (place.depth < depth or escape(value, depth) != source):
            value, depth = source, 0
        lead, escapes = "", 0
        if depends_on_place(value):
            lead, escapes = place.last, max(0, place.depth - depth)
            if escape(value, 1) == value or not (exact or is_escaped(value, escapes)):
                escapes = 0
        token = self.token(value, hit.type, number=hit.is_number, lead=lead, escapes=escapes)
        if written and written.token == token:
            return written
        return token, token if exact else hit.spell(token)

    def token(
        self,
        value: str,
        type_: str,
        *,
        number: bool = False,
        lead: str = "",
        escapes: int = 0,
        restorable: bool = True,
    ) -> str:
        with self._lock:
            return self._ledger.token(
                value, type_, number=number, lead=lead, escapes=escapes, restorable=restorable
            )

    def tokenize(self, scan: Scan, boundary: Boundary) -> list[Tokenized]:
        """All the steps after `look_up`."""
        found = zip(scan.passages, self.find(scan), strict=True)
        results = [self.replace(passage.text, hits) for passage, hits in found]
        self.report(boundary, (token for result in results for token in result.tokens))
        return results

    def originals(self, permit: Permit | None = None) -> dict[str, Original]:
        with self._lock:
            return {s: o for s, o in self._ledger.by_suffix.items() if permit is None or permit(o)}

    def adopt(self, originals: Iterable[Original], *, earlier: bool = True) -> None:
        """Makes another session's tokens restorable here. If they came `earlier`, their values keep them."""
        originals = list(originals)
        if not all(is_label(original.type) for original in originals):
            raise InvalidInputError("Only tokens that a session made can be adopted.")
        with self._lock:
            self._ledger.adopt(originals, earlier=earlier)

    def foreign_tokens(self, text: str) -> Iterator[str]:
        """Token-shaped words whose originals this session does not hold."""
        held = self._ledger.by_suffix
        for start, end in token_ranges(text, self._detector.token_types):
            if suffix_of(text[start:end]) not in held:
                yield text[start:end]

    def report(self, boundary: Boundary, tokens: Iterable[str]) -> None:
        if self.observer and (counts := count_types(tokens)):
            notify(self.observer, Crossing(boundary, "protected", counts))


def count_types(tokens: Iterable[str]) -> Mapping[str, int]:
    """Distinct values by type."""
    return dict(Counter(map(type_of, set(tokens))))


def _closed() -> SessionClosedError:
    return SessionClosedError("This session is closed, and its originals are gone.")
